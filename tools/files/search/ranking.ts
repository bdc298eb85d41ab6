import type { Corpus } from "./corpus.ts";
import type { FileIndex } from "./file-index.ts";
import type { Pace } from "./pace.ts";
import type { QueryTerm } from "./words.ts";

// BM25's usual constants.
const SATURATION = 1.2;
const LENGTH_PENALTY = 0.6;

// What a term adds, as a share of its rarity, for standing in each of these places.
const IN_HEADING = 0.9;
const IN_OUTER_HEADING = 0.35;
const IN_PATH = 0.5;
const BESIDE_ANOTHER = 0.4;

const NEAR = 3;
const PASSAGES_PER_FILE = 3;

export interface Hit {
  file: Corpus["files"][number];
  /** Which of the file's passages, from 0. */
  passage: number;
  score: number;
  /** The share of the query that the passage matches, by rarity, from 0 to 1. */
  coverage: number;
}

export interface Ranking {
  /** Best first. */
  hits: Hit[];
  /** How much each of the query's terms tells, by its hash. */
  rarity: Map<number, number>;
}

/** Scores every passage by BM25, with more for headings, paths and terms that stand together. */
export async function rank({ files }: Corpus, query: QueryTerm[], pace: Pace): Promise<Ranking> {
  const counter = new Counter(query);
  const holding = new Float64Array(query.length);
  let [passages, words] = [0, 0];
  const candidates: Corpus["files"] = [];
  for (const file of files) {
    if (pace.due) await pace.rest();
    passages += file.index.ends.length / 3;
    words += file.index.terms.length;
    let matched = false;
    for (const _ of counter.matchingPassages(file.index)) {
      matched = true;
      for (const term of counter.found) holding[term] = (holding[term] ?? 0) + 1;
    }
    if (matched) candidates.push(file);
  }

  const rarities = query.map(({ weight }, term) => {
    // A word that no file has is no rarer than one that a single passage has.
    const count = Math.max(1, holding[term] ?? 0);
    return weight * Math.log(1 + (passages - count + 0.5) / (count + 0.5));
  });
  const hits: Hit[] = [];
  for (const file of candidates) {
    if (pace.due) await pace.rest();
    const inFile: Hit[] = [];
    for (const passage of counter.matchingPassages(file.index)) {
      inFile.push({ file, passage, ...counter.score(rarities, words / passages) });
    }
    hits.push(...inFile.sort(byScore).slice(0, PASSAGES_PER_FILE));
  }
  return {
    hits: hits.sort(byScore),
    rarity: new Map(query.map(({ hash }, term) => [hash, rarities[term] ?? 0])),
  };
}

function byScore(a: Hit, b: Hit): number {
  return b.score - a.score;
}

interface Tally {
  inBody: number;
  /** The largest of the heading shares that apply. */
  heading: number;
  inPath: boolean;
  besideAnother: boolean;
}

/** Counts a query's terms in one passage after another, reusing its memory. */
class Counter {
  /** The terms, by their place in the query, that the current passage holds. */
  readonly found = new Set<number>();
  private readonly tallies: Tally[];
  private readonly places: Map<number, number>;
  /** Turns away nearly every word with one look at a table, before the slower map is asked. */
  private readonly sieve = new Uint8Array(4096);
  private length = 0;
  /** How much of the passage's heading is the query's: "Hooks" fits better than "Errors in hooks and plugins". */
  private headingFit = 0;

  constructor(private readonly query: QueryTerm[]) {
    this.places = new Map(query.map(({ hash }, term) => [hash, term]));
    this.tallies = query.map(() => ({ inBody: 0, heading: 0, inPath: false, besideAnother: false }));
    for (const { hash } of query) this.sieve[hash & 4095] = 1;
  }

  *matchingPassages(index: FileIndex): Generator<number> {
    const inPath = this.query.flatMap(({ hash }, term) => (index.name.includes(hash) ? [term] : []));
    for (let passage = 0; passage * 3 < index.ends.length; passage++) {
      this.count(index, passage);
      // A file that matches by its path alone is shown by its opening.
      if (this.found.size === 0 && (passage > 0 || inPath.length === 0)) continue;
      for (const term of inPath) this.tally(term).inPath = true;
      yield passage;
    }
  }

  score(rarities: number[], meanLength: number): Pick<Hit, "score" | "coverage"> {
    const damping = SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * this.length) / (meanLength || 1));
    let [score, matched] = [0, 0];
    for (const term of this.found) {
      const { inBody, heading, inPath, besideAnother } = this.tallies[term] as Tally;
      const rarity = rarities[term] ?? 0;
      const frequency = (inBody * (SATURATION + 1)) / (inBody + damping);
      score +=
        rarity *
        (frequency +
          heading * (0.5 + this.headingFit) +
          (inPath ? IN_PATH : 0) +
          (besideAnother ? BESIDE_ANOTHER : 0));
      matched += rarity;
    }
    const coverage = matched / rarities.reduce((sum, rarity) => sum + rarity);
    return { score: score * (0.5 + coverage), coverage };
  }

  private count({ terms, ends }: FileIndex, passage: number): void {
    const start = passage === 0 ? 0 : (ends[passage * 3 - 1] as number);
    const headingEnd = ends[passage * 3] as number;
    const outerEnd = ends[passage * 3 + 1] as number;
    const end = ends[passage * 3 + 2] as number;
    if (this.found.size > 0) this.found.clear();
    this.length = end - outerEnd;
    let inHeading = 0;
    let previous: Tally | undefined;
    let previousAt = 0;
    for (let at = start; at < end; at++) {
      const hash = terms[at] as number;
      const term = this.sieve[hash & 4095] ? this.places.get(hash) : undefined;
      if (term === undefined) continue;
      const tally = this.tally(term);
      if (at < outerEnd) {
        if (at < headingEnd) inHeading++;
        tally.heading = Math.max(tally.heading, at < headingEnd ? IN_HEADING : IN_OUTER_HEADING);
        continue;
      }
      tally.inBody++;
      if (previous && previous !== tally && at - previousAt <= NEAR) {
        previous.besideAnother = true;
        tally.besideAnother = true;
      }
      previous = tally;
      previousAt = at;
    }
    this.headingFit = inHeading / (headingEnd - start || 1);
  }

  private tally(term: number): Tally {
    if (!this.found.has(term)) {
      this.found.add(term);
      this.tallies[term] = { inBody: 0, heading: 0, inPath: false, besideAnother: false };
    }
    return this.tallies[term] as Tally;
  }
}
