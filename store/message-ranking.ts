import type { Match, MessageIndex } from "./message-index.ts";

/** No lookup reads more matches than this, which keeps a search quick however common its words are. */
const WINDOW = 1000;
const MAX_LOOKED_UP_TERMS = 64;
const MAX_TERMS = 12;
const TYPICAL_TERM_COUNT = 50;

interface Hits {
  term: string;
  numbers: number[];
}

/** How many messages hold a term; past the window, judged by how closely the newest ones lie. */
function frequency({ numbers }: Hits, newest: number): number {
  return numbers.length < WINDOW ? numbers.length : (WINDOW * newest) / (newest - (numbers.at(-1) ?? 0) + 1);
}

/**
 * Scores the messages within `filter` by the rarity of the terms that they hold. Every message with a rare term
 * is scored, and of those with only common terms, the newest with each and the newest with all.
 */
export async function scoreMatches(
  index: MessageIndex,
  filter: Match,
  terms: string[],
): Promise<Map<number, number>> {
  const lookUp = (all: string[], ...some: string[][]): Promise<number[]> =>
    index.newest({ ...filter, all: [...filter.all, ...all], some: [...filter.some, ...some] }, WINDOW);

  const found: Hits[] = [];
  for (const term of [...new Set(terms)].slice(0, MAX_LOOKED_UP_TERMS)) {
    const numbers = await lookUp([term]);
    if (numbers.length > 0) found.push({ term, numbers });
  }
  const newest = Math.max(...found.map(({ numbers }) => numbers[0] ?? 0));
  const telling = found.sort((a, b) => frequency(a, newest) - frequency(b, newest)).slice(0, MAX_TERMS);
  const rare = telling.filter(({ numbers }) => numbers.length < WINDOW).map(({ term }) => term);
  const common = telling.map(({ term }) => term).filter((term) => !rare.includes(term));
  const withAllCommon = common.length > 1 ? await lookUp(common) : [];

  const scores = new Map<number, number>();
  for (const hits of telling) {
    const older = common.includes(hits.term)
      ? [...withAllCommon, ...(rare.length > 0 ? await lookUp([hits.term], rare) : [])]
      : [];
    const weight = Math.log(1 + newest / frequency(hits, newest));
    for (const number of new Set([...hits.numbers, ...older]))
      scores.set(number, (scores.get(number) ?? 0) + weight);
  }
  return scores;
}

/** A long text holds more terms by chance. This is BM25's correction, kept mild so that it cannot bury one. */
export function forLength(score: number, termCount: number): number {
  return score / (1 + 0.1 * Math.log(1 + termCount / TYPICAL_TERM_COUNT));
}
