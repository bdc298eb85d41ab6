import { MASK } from "./shapes.ts";

/** `key=`, `key: `, `"key": ` (with its quotes escaped, too), `--key ` and `<key>`. */
const ASSIGNMENT =
  /(?<![\p{L}\p{N}_.-])(?:([\p{L}\p{N}_.-]+)(?:\\{0,7}["']\]?)?[ \t]*(?:=>|:=|=(?!=)|:(?!:))[ \t]*|(--[\w-]+)[ \t]+(?!-)|(?<=<)([\w.-]+)>)/gu;
const OPENING_QUOTE = /\\{0,7}["'`]/y;
const WORD = /[^\s"'`]*/y;
const PARAMETER = /[^\s"'`&]*/y;
const JSON_SCALAR = /[^\s,}\]]*/y;
const HEADER = /(?:[^\r\n"'=]|="?)*/y;
const LINE = /[^\r\n]*/y;
const ELEMENT = /[^<\r\n]*/y;
const YAML_BLOCK = /[|>][+-]?(?:\r?\n[ \t]+[^\r\n]*)+/y;

function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

function closingQuote(text: string, start: number, quote: string): number {
  let at = start;
  while (at < text.length && text[at] !== "\n" && !text.startsWith(quote, at))
    at += text[at] === "\\" ? 2 : 1;
  return Math.min(at, text.length);
}

function closingBracket(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') at = closingQuote(text, at + 1, '"');
    else if ("{[".includes(character)) depth++;
    else if ("}]".includes(character) && --depth === 0) return at + 1;
  }
  return text.length;
}

/** What ends a value that has no quotes depends on the syntax around its key. */
function bareValue(text: string, { 0: lead, 1: key = "", 3: element, index }: RegExpExecArray): RegExp {
  const before = text.slice(Math.max(0, index - 40), index);
  if (element) return ELEMENT;
  if (/[?&]$/.test(before)) return PARAMETER;
  if (/["']/.test(lead)) return JSON_SCALAR;
  if (/(?:^|\n)[ \t-]*$/.test(before) && /[: ]/.test(lead) && key) return LINE;
  return /authorization|cookie/i.test(key) ? HEADER : WORD;
}

function valueSpan(text: string, match: RegExpExecArray): [start: number, end: number] {
  const start = match.index + match[0].length;
  const quoted = endOf(OPENING_QUOTE, text, start);
  if (quoted > start) return [quoted, closingQuote(text, quoted, text.slice(start, quoted))];
  if (text[start] === "{" || text[start] === "[") return [start, closingBracket(text, start)];
  return [start, Math.max(endOf(YAML_BLOCK, text, start), endOf(bareValue(text, match), text, start))];
}

/** Masks the values of secret keys in text: JSON, YAML, .env files, headers, query strings and flags. */
export function maskAssignments(text: string, isSecret: (key: string) => boolean): string {
  let masked = "";
  let copied = 0;
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    if (!isSecret(match[1] ?? match[2] ?? match[3] ?? "")) continue;
    const [start, end] = valueSpan(text, match);
    if (end === start) continue;
    masked += text.slice(copied, start) + MASK;
    copied = end;
    ASSIGNMENT.lastIndex = end;
  }
  return masked + text.slice(copied);
}
