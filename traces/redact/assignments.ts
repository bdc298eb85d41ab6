import { MASK } from "./shapes.ts";

/** `key=`, `key: `, `"key": ` (with its quotes escaped, too), `--key ` and `<key>`. */
const ASSIGNMENT =
  /(?<![\p{L}\p{N}_.-])(?:([\p{L}\p{N}_.-]+)(?:\\{0,7}["']\]?)?[ \t]*(?:=>|:=|=(?!=)|:(?: ?(?:str|string|String) =)?(?!:))[ \t]*|(--[\w-]+)[ \t]+(?!-)|(?<=<)([\w.-]+)>)/gu;
const OPENING_QUOTE = /\\{0,7}["'`]/y;
const WORD = /[^\s"'`]*/y;
const PARAMETER = /[^\s"'`&]*/y;
const JSON_SCALAR = /[^\s,}\]]*/y;
const HEADER = /(?:[^\r\n"'=]|="?)*/y;
const LINE = /[^\r\n]*/y;
const ELEMENT = /[^<\r\n]*/y;
// The lines that are empty or indented at least as far as the first.
const YAML_BLOCK = /(?:[|>][+-]?)?\r?\n([ \t]+)[^\r\n]*(?:[\r\n]+\1[^\r\n]*)*/y;

function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

/** Where the closing quote starts. In JSON inside JSON, `quote` has backslashes, and those within are doubled. */
function closingQuote(text: string, start: number, quote: string): number {
  const own = quote.length - 1;
  let backslashes = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === "\n") return at;
    if (text[at] === quote[own] && backslashes % (2 * quote.length) === own) return at - own;
    backslashes = text[at] === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}

function closingBracket(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const quote = text.slice(at, endOf(OPENING_QUOTE, text, at));
    if (quote) at = closingQuote(text, at + quote.length, quote) + quote.length - 1;
    else if ("{[".includes(text.charAt(at))) depth++;
    else if ("}]".includes(text.charAt(at)) && --depth === 0) return at + 1;
  }
  return text.length;
}

/** What ends a value that has no quotes depends on the syntax around its key. */
function bareValue(text: string, { 0: lead, 1: key = "", 3: element, index }: RegExpExecArray): RegExp {
  const before = text.slice(Math.max(0, index - 40), index);
  if (element) return ELEMENT;
  if (/[?&]$/.test(before)) return PARAMETER;
  if (/["']/.test(lead)) return JSON_SCALAR;
  // A line of YAML, an INI file or headers, perhaps numbered.
  if (/(?:^|\n)[ \t\d:|-]*$/.test(before) && /[: ]/.test(lead) && key) return LINE;
  return /authorization|cookie/i.test(key) ? HEADER : WORD;
}

function valueSpan(text: string, match: RegExpExecArray): [start: number, end: number] {
  const start = match.index + match[0].length;
  const quoted = endOf(OPENING_QUOTE, text, start);
  if (quoted > start) return [quoted, closingQuote(text, quoted, text.slice(start, quoted))];
  const bare = bareValue(text, match);
  if (text[start] === "{" || text[start] === "[") {
    const end = closingBracket(text, start);
    return [start, bare === JSON_SCALAR ? end : endOf(bare, text, end)];
  }
  const block = bare === LINE || bare === JSON_SCALAR ? endOf(YAML_BLOCK, text, start) : start;
  return [start, Math.max(block, endOf(bare, text, start))];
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
