/** Words of four or five letters. Each ends in a digit, so the search index takes it as it is. */
const VOCABULARY = Array.from(
  { length: 50_000 },
  (_, rank) => `${(31 * rank + 1296).toString(36)}${rank % 10}`,
);

/** Rank 0 is in most texts, and the last in a few of a million. */
export function word(rank: number): string {
  return VOCABULARY[rank] ?? "";
}

/** Words whose frequency falls with their rank, as in real text. */
export function prose(characters: number): string {
  let text = "";
  while (text.length < characters) text += `${word(Math.floor(VOCABULARY.length ** Math.random()) - 1)} `;
  return text;
}
