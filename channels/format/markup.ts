/** A run of text in one style. Styles do not nest, so a message can be cut anywhere and stay well formed. */
export interface Span {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  href?: string;
}

export type Block = ({ spans: Span[] } | { code: string; language?: string | undefined }) & {
  /** Follows the block before it with no blank line, as in a list. */
  tight?: boolean;
};

/** How a platform writes styles. Text must come out as text, whatever characters it holds. */
export interface Markup {
  span(span: Span): string;
  code(text: string, language?: string): string;
}

export function paragraph(text: string): Block {
  return { spans: [{ text }] };
}

/** Puts marks around text. Chat apps ignore a mark that has a space on its inner side, or spans lines. */
export function enclose(text: string, marks: string[]): string {
  const [open, close] = [marks.join(""), marks.toReversed().join("")];
  return text.replace(/\S(?:.*\S)?/g, (line) => `${open}${line}${close}`);
}

/** A zero-width space keeps backticks in the code from closing its fence. */
export function fence(code: string): string {
  return `\`\`\`${code.replace(/`(?=`|$)/g, "`\u200b")}\`\`\``;
}

/** For platforms that cannot put a link behind words. */
export function withAddress(text: string, href?: string): string {
  return href && href !== text && href !== `mailto:${text}` ? `${text} (${href})` : text;
}
