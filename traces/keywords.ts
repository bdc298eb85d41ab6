import { fold } from "../store/terms.ts";

const MAX_LENGTH = 300;

/** Text as trace search compares it: its start, without case, accents or vowel marks. */
export function keywordsOf(text: string): string {
  return fold(text.slice(0, MAX_LENGTH * 4))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .slice(0, MAX_LENGTH);
}
