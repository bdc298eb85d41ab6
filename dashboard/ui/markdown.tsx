import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { Guard } from "./guard.tsx";

/** Longer text is shown as it is, since parsing can take more than linear time. */
const MOST_CHARACTERS = 30_000;

const PLAIN_TAGS: Record<string, string> = { strong: "strong", em: "em", del: "del" };
const BLOCK_TAGS: Record<string, string> = { paragraph: "p", blockquote: "blockquote", heading: "h3" };

function all(tokens: Token[]): ReactNode {
  return createElement(Fragment, null, ...(tokens as MarkedToken[]).map(element));
}

function link(href: string, label: ReactNode): ReactNode {
  if (!/^https?:\/\//i.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}

function row(cells: Tokens.TableCell[]): ReactNode {
  const cell = ({ header, align, tokens }: Tokens.TableCell): ReactNode =>
    createElement(header ? "th" : "td", { style: { textAlign: align ?? undefined } }, all(tokens));
  return createElement("tr", null, ...cells.map(cell));
}

function element(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "br":
    case "hr":
      return createElement(token.type);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "text":
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.raw);
    case "codespan":
      return <code dir="ltr">{token.text}</code>;
    case "code":
      return <pre className="code">{token.text}</pre>;
    case "link":
      return link(token.href, all(token.tokens));
    // Loading an image would send its address, and whatever a model wrote into it, to another site.
    case "image":
      return link(token.href, `[image: ${token.text || token.href}]`);
    case "list": {
      const items = token.items.map(({ tokens }) => createElement("li", null, all(tokens)));
      return createElement(
        token.ordered ? "ol" : "ul",
        { dir: "auto", start: token.start || undefined },
        ...items,
      );
    }
    case "table":
      return (
        <table dir="auto">
          <thead>{row(token.header)}</thead>
          {createElement("tbody", null, ...token.rows.map(row))}
        </table>
      );
    default: {
      // HTML comes here too, as text.
      const content = "tokens" in token && token.tokens ? all(token.tokens) : token.text;
      const block = BLOCK_TAGS[token.type];
      return block
        ? createElement(block, { dir: "auto" }, content)
        : createElement(PLAIN_TAGS[token.type] ?? Fragment, null, content);
    }
  }
}

function Parsed({ text }: { text: string }): ReactNode {
  return all(Lexer.lex(text, { gfm: true, breaks: true }));
}

/** A model's text as elements. No string is ever given to the browser as HTML. */
export const Markdown = memo(({ text }: { text: string }): ReactNode => {
  const plain = <p className="as-typed">{text}</p>;
  return (
    <div className="prose">
      <Guard fallback={plain}>{text.length > MOST_CHARACTERS ? plain : <Parsed text={text} />}</Guard>
    </div>
  );
});
