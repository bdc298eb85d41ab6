// PostgreSQL refuses U+0000, and UTF-8 cannot spell half of a surrogate pair. Each is stored as the noncharacter
// U+FFFF and four hex digits, and so is U+FFFF itself, which makes the change reversible.

const MARK = "\uffff";
const UNSTORABLE = /[\0\uffff\p{Surrogate}]/gu;
const STORED = /\uffff([0-9a-f]{4})/g;
/** The same characters as JSON.stringify spells them. An escaped backslash is matched only to step over it. */
const UNSTORABLE_IN_JSON = /\\\\|\\u(0000|d[89a-f][0-9a-f]{2})|\uffff/g;

export function encodeText(text: string): string {
  return text.replace(UNSTORABLE, (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, "0"));
}

export function decodeText(stored: string): string {
  return stored.replace(STORED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** For a jsonb column, which refuses those characters even as escapes. */
export function encodeJson(value: unknown): string {
  return JSON.stringify(value).replace(UNSTORABLE_IN_JSON, (found, hex = "ffff") =>
    found === "\\\\" ? found : MARK + hex,
  );
}

export function decodeJson(stored: string): unknown {
  return JSON.parse(stored.replace(STORED, "\\u$1"));
}
