const MAX_LENGTH = 300;

/** Text as trace search compares it: its start, without case, accents or vowel marks. */
export function keywordsOf(text: string): string {
  return text
    .slice(0, MAX_LENGTH * 4)
    .normalize("NFKD")
    .replace(/[\p{M}\u0640]/gu, "")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .slice(0, MAX_LENGTH);
}
