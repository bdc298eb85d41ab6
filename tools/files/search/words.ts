import { searchTerms } from "../../../store/terms.ts";

/** Coarse and quick: `searchTerms` then divides each different word, once. */
const ROUGH_WORD = /[\w\u00aa-\uffff]{1,256}/g;
const IDENTIFIER_JOINT = /_+|(?<=\p{Ll}|\d)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const REMEMBERED_WORDS = 100_000;
const MAX_QUERY_TERMS = 48;

/** Words that shape a question and say nothing of its subject. Rarity alone would make "how" look telling. */
const QUESTION_WORDS = new Set(
  searchTerms(`
    a about am an and any are as at be by can could did do does for from happens has have how i if in into is it
    its me much many my of on or our please s should so t tell than that the their there these this to was way we
    were what when where which who why will with would you your
    ما ماذا من متى أين كيف كم لماذا هل هو هي في على عن إلى أن هذا هذه
    что как где когда кто почему какой сколько это в на и с по для ли
    que qué cómo cuál el la los las de del en un una y es le les des du est et comment quel quelle
    der die das ist wie wo und ein eine ich
    的 是 吗 什么 怎么 如何 の は を に が です ます か`),
);

/** "bodyLimit" and "body_limit" both give body, limit and bodylimit. */
function wordTerms(word: string): string[] {
  const parts = word.split(IDENTIFIER_JOINT).filter(Boolean);
  return searchTerms(parts.length > 1 ? `${parts.join(" ")} ${parts.join("")}` : word);
}

/** FNV-1a, cut to 31 bits. The index holds these in place of strings, at four bytes a word. */
function hashOf(term: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193);
  return hash >>> 1;
}

/** Turns text into hashed terms. Use one for each search: the words it remembers keep their files in memory. */
export class TermHasher {
  private readonly known = new Map<string, number[]>();

  /** Appends to `hashes`, and returns it. */
  hash(text: string, hashes: number[] = []): number[] {
    if (this.known.size > REMEMBERED_WORDS) this.known.clear();
    for (const word of text.match(ROUGH_WORD) ?? []) {
      let known = this.known.get(word);
      if (!known) {
        known = wordTerms(word).map(hashOf);
        this.known.set(word, known);
      }
      for (const hash of known) hashes.push(hash);
    }
    return hashes;
  }
}

export interface QueryTerm {
  hash: number;
  weight: number;
}

/** The different terms of a query, in order. Question words count only when there is nothing else. */
export function queryTerms(query: string): QueryTerm[] {
  const all = [...new Set((query.match(ROUGH_WORD) ?? []).flatMap(wordTerms))];
  const telling = all.filter((term) => !QUESTION_WORDS.has(term));
  return (telling.length > 0 ? telling : all).slice(0, MAX_QUERY_TERMS).map((term) => ({
    hash: hashOf(term),
    // One character of Chinese or Japanese says much less than a pair.
    weight: term.length === 1 && term > "\u007f" ? 0.3 : 1,
  }));
}
