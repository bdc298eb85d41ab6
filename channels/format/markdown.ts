import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import type { Block, Span } from "./markup.ts";

/** Other schemes can ping people (`tg://user`) or start programs. A longer address would not fit in a message. */
const LINKABLE = /^(https?:\/\/|mailto:)[^\s<>]{1,500}$/i;
const WIDEST_COLUMN = 40;

export function parseMarkdown(markdown: string): Block[] {
  try {
    return blocksOf(Lexer.lex(markdown), "");
  } catch {
    // A model stuck in a loop can nest lists or quotes deeper than the stack goes.
    return [{ spans: [{ text: markdown }] }];
  }
}

function blocksOf(tokens: Token[], indent: string): Block[] {
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case "space":
      case "def":
      case "checkbox":
        return [];
      case "code":
        return [{ code: token.text, language: token.lang?.match(/^[\w+#-]{1,20}/)?.[0] }];
      case "table":
        return [{ code: tableText(token) }];
      case "heading":
        return [{ spans: spansOf(token.tokens, { bold: true }) }];
      case "blockquote":
        return blocksOf(token.tokens, indent).map((block) => prefixed("│ ", block));
      case "list":
        return listBlocks(token, indent);
      case "hr":
        return [{ spans: [{ text: "———" }] }];
      case "paragraph":
      case "text":
        return [{ spans: spansOf(token.tokens ?? [token], {}) }];
      default:
        return [{ spans: [{ text: token.raw.trimEnd() }] }];
    }
  });
}

function prefixed(text: string, block: Block): Block {
  return "spans" in block ? { ...block, spans: [{ text }, ...block.spans] } : block;
}

function listBlocks(list: Tokens.List, indent: string): Block[] {
  return list.items.flatMap((item, index) => {
    const bullet = list.ordered ? `${Number(list.start) + index}.` : "•";
    const marker = item.task ? (item.checked ? "☑" : "☐") : bullet;
    const blocks = blocksOf(item.tokens, `${indent}   `);
    const head = blocks[0] && "spans" in blocks[0] ? blocks.shift() : undefined;
    return [
      { ...prefixed(`${indent}${marker} `, head ?? { spans: [] }), tight: index > 0 || indent !== "" },
      ...blocks,
    ];
  });
}

function spansOf(tokens: Token[], style: Omit<Span, "text">): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span[] => {
    switch (token.type) {
      case "strong":
        return spansOf(token.tokens, { ...style, bold: true });
      case "em":
        return spansOf(token.tokens, { ...style, italic: true });
      case "del":
        // Models write one tilde for "about", far more often than to strike text out.
        if (!token.raw.startsWith("~~")) return [{ ...style, text: token.raw }];
        return spansOf(token.tokens, { ...style, strike: true });
      case "codespan":
        return [{ ...style, text: token.text, code: true }];
      case "link":
      case "image": {
        const text = plainText(token.tokens) || token.href;
        if (LINKABLE.test(token.href)) return [{ ...style, text, href: token.href }];
        return [{ ...style, text: text === token.href ? text : `${text} (${token.href})` }];
      }
      case "br":
        return [{ text: "\n" }];
      case "checkbox":
        return [];
      default:
        return [{ ...style, text: "text" in token ? token.text : token.raw }];
    }
  });
}

function plainText(tokens: Token[]): string {
  return spansOf(tokens, {})
    .map(({ text, href }) => (href && href !== text ? `${text} (${href})` : text))
    .join("");
}

/** No chat app draws tables, so they become aligned columns of fixed-width text. */
function tableText({ header, rows }: Tokens.Table): string {
  const lines = [header, ...rows].map((row) => row.map((cell) => plainText(cell.tokens)));
  const widths = header.map((_, column) =>
    lines.reduce(
      (widest, line) => Math.min(WIDEST_COLUMN, Math.max(widest, stringWidth(line[column] ?? ""))),
      0,
    ),
  );
  const pad = (cell: string, column: number): string =>
    cell + " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell)));
  return lines.map((line) => line.map(pad).join(" | ").trimEnd()).join("\n");
}
