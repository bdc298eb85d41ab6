import { head } from "./format.ts";
import type { Redactor } from "./redact.ts";

/** In characters, after redaction. A step keeps its result's whole length beside it. */
export const LIMITS = { name: 100, note: 2_000, error: 2_000, payload: 8_000, message: 16_000 };

/** Redacts first, as half a secret would not be recognised. PostgreSQL cannot hold U+0000. */
export function storedText(redactor: Redactor, text: string, limit: number): string {
  return head(redactor.text(text), limit).replaceAll("\0", "␀");
}

/** JSON within the limit. Long strings are cut before the structure is given up. */
export function boundedJson(value: unknown): string {
  let json = JSON.stringify(value) ?? "null";
  for (let longest = LIMITS.payload / 2; json.length > LIMITS.payload && longest > 50; longest /= 4) {
    json = JSON.stringify(value, (_, item) => (typeof item === "string" ? head(item, longest) : item));
  }
  return json.length > LIMITS.payload ? JSON.stringify(head(json, LIMITS.payload / 2)) : json;
}
