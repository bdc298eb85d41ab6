import { head } from "../traces/format.ts";

/** The start and the end, which is where a long message says what it is and what came of it. */
export function headAndTail(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return `${head(text, half)}\n[middle left out]\n…${text.slice(-half).replace(/^\p{Surrogate}/u, "")}`;
}

/** All of it on one line, with no control characters, and none of those that reorder what is around them. */
export function flattened(text: string): string {
  return text
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}
