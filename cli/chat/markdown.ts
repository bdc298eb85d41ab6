import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import { withoutControls } from "../../tools/visible.ts";
import { hang, style, wrap } from "./text.ts";

const NARROWEST_COLUMN = 12;
const COLUMN_GAP = 2;
const ENDED_BY_A_BLANK_LINE = ["paragraph", "heading", "table", "hr"];

function inline(tokens: Token[]): string {
  return (tokens as MarkedToken[]).map(span).join("");
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      return style("bold", inline(token.tokens));
    case "em":
      return style("italic", inline(token.tokens));
    case "del":
    case "codespan": {
      const styled = style(token.type === "del" ? "strikethrough" : "cyan", token.text);
      // Without colour, only the marks tell these from the text around them.
      return styled === token.text ? token.raw : styled;
    }
    case "link":
    case "image": {
      // The address is always shown, so that a label cannot disguise it.
      const [label, address] = [inline(token.tokens), withoutControls(token.href)];
      if (!label || token.text === address || token.raw === token.text)
        return style("underline", label || address);
      return `${label} (${style("underline", address)})`;
    }
    case "br":
      return "\n";
    case "checkbox":
      return token.checked ? "[x] " : "[ ] ";
    case "escape":
      return token.text;
    default:
      return /^<br ?\/?>$/.test(token.raw) ? "\n" : token.raw;
  }
}

function list({ items, ordered, start, loose }: Tokens.List, width: number): string[] {
  return items.flatMap((item, index) => {
    const marker = `${ordered ? `${Number(start) + index}.` : "•"} `;
    const box = item.tokens[0]?.type === "checkbox" ? inline(item.tokens.slice(0, 1)) : "";
    const body = blocks(item.tokens.slice(box ? 1 : 0), width - marker.length - box.length, loose);
    return [
      ...(loose && index > 0 ? [""] : []),
      ...hang(body.length > 0 ? body : [""], style("dim", marker) + box),
    ];
  });
}

function table({ header, rows, align }: Tokens.Table, width: number): string[] {
  const titles = header.map(({ tokens }) => style("bold", inline(tokens)));
  const body = rows.map((row) => row.map(({ tokens }) => inline(tokens)));
  const natural = titles.map((title, column) =>
    body.reduce(
      (most, row) => Math.max(most, stringWidth(row[column] ?? "")),
      Math.max(2, stringWidth(title)),
    ),
  );
  const capped = (cap: number): number[] => natural.map((cells) => Math.min(cells, cap));
  const fits = (cap: number): boolean =>
    capped(cap).reduce((sum, cells) => sum + cells + COLUMN_GAP, -COLUMN_GAP) <= width;
  let cap = width;
  while (cap > NARROWEST_COLUMN && !fits(cap)) cap--;
  if (!fits(cap)) {
    // Too narrow for columns: each row becomes a record.
    const record = (row: string[]): string[] =>
      row.flatMap((cell, column) => wrap(`${titles[column]}: ${cell}`, width));
    return body.length > 0
      ? body.flatMap((row) => ["", ...record(row)]).slice(1)
      : wrap(titles.join(", "), width);
  }

  const widths = capped(cap);
  const gap = " ".repeat(COLUMN_GAP);
  const draw = (row: string[]): string[] => {
    const cells = widths.map((cells, column) => wrap(row[column] ?? "", cells));
    const padded = (column: number, text = ""): string => {
      const room = " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(text)));
      return align[column] === "right" ? room + text : text + room;
    };
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells
        .map((lines, column) => padded(column, lines[line]))
        .join(gap)
        .trimEnd(),
    );
  };
  return [
    ...draw(titles),
    style("dim", widths.map((cells) => "─".repeat(cells)).join(gap)),
    ...body.flatMap(draw),
  ];
}

function block(token: MarkedToken, width: number): string[] {
  switch (token.type) {
    case "space":
      return [];
    case "heading":
      return wrap(style(token.depth === 1 ? ["bold", "underline"] : "bold", inline(token.tokens)), width);
    case "paragraph":
    case "text":
      return wrap(token.tokens ? inline(token.tokens) : token.text, width);
    case "code": {
      // Left for the terminal to wrap, so that what is copied is what was written.
      const lines = token.text.split("\n").map((line) => style("cyan", line));
      return [style("dim", `\`\`\`${token.lang ?? ""}`), ...lines, style("dim", "```")];
    }
    case "blockquote":
      return hang(blocks(token.tokens, width - 2, true), style("dim", "> "), style("dim", "> "));
    case "list":
      return list(token, width);
    case "table":
      return table(token, width);
    case "hr":
      return [style("dim", "─".repeat(Math.max(3, Math.min(width, 40))))];
    default:
      return wrap(token.raw.trimEnd(), width);
  }
}

function blocks(tokens: Token[], width: number, spaced: boolean): string[] {
  const drawn = (tokens as MarkedToken[])
    .map((token) => block(token, width))
    .filter(({ length }) => length > 0);
  return drawn.flatMap((lines, index) => (spaced && index > 0 ? ["", ...lines] : lines));
}

/** Lines that are safe to print. Only code can be wider than `width`. */
export function renderMarkdown(source: string, width: number): string[] {
  const text = withoutControls(source);
  try {
    return blocks(Lexer.lex(text), width, true);
  } catch (error) {
    // Quotes or lists nested thousands deep overflow the stack.
    if (error instanceof RangeError) return wrap(text, width);
    throw error;
  }
}

/** How much of a text that is still growing lies in blocks that nothing which follows can change. */
export function settledLength(source: string): number {
  const wholeLines = source.slice(0, source.lastIndexOf("\n") + 1);
  try {
    const last = Lexer.lex(wholeLines).findLast(({ type }) => type !== "space");
    // A blank line ends these for good, whereas a list or a block of code can go on after one.
    if (last && ENDED_BY_A_BLANK_LINE.includes(last.type) && wholeLines.endsWith("\n\n"))
      return wholeLines.length;
    const start = last ? wholeLines.lastIndexOf(last.raw.trimEnd()) : 0;
    // Without a blank line between them, a later line can still join two blocks, as a table's rule does.
    return start > 0 && wholeLines.endsWith("\n\n", start) ? start : 0;
  } catch (error) {
    if (error instanceof RangeError) return 0;
    throw error;
  }
}
