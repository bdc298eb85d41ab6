import { lstatSync, type Stats } from "node:fs";
import { LRUCache } from "lru-cache";
import { MAX_FILE_BYTES } from "../disk.ts";
import { isDocument } from "../documents.ts";
import { isSecretFile } from "../sensitive.ts";
import type { Entry } from "../walk.ts";
import { type FileIndex, indexFile } from "./file-index.ts";
import type { Pace } from "./pace.ts";
import { TermHasher } from "./words.ts";

/** What one search may take on. Files nearest the top of the folder come first. */
export const SEARCH_LIMITS = {
  entries: 50_000,
  indexBytes: 128_000_000,
  indexingMs: 10_000,
  textFileBytes: 8_000_000,
};

/** Written by programs, or never text. Such a file is searched only when it is asked for by name. */
const NOT_PROSE_OR_CODE =
  /(\.(min\.js|min\.css|map|lock|svg|png|jpe?g|gif|webp|heic|mp[34]|mov|zip|gz|woff2?)|-lock\.(json|yaml))$/i;
/** Worth a mention when it cannot be read, since the answer may be in it. */
const MEANT_FOR_READING = /\.(txt|md|csv|tsv|log|jsonl?|xml|html?|pdf|docx?|xlsx?|pptx?|od[tsp]|epub)$/i;

export interface Corpus {
  files: { entry: Entry; index: FileIndex }[];
  unreadable: string[];
  /** In an older encoding, so that only their ASCII words were searched. */
  garbled: string[];
  /** Whether a limit left files out. */
  partial: boolean;
}

interface Known {
  /** Undefined for a file that was read so soon after a write that another might leave the same times. */
  stamp: string | undefined;
  index: FileIndex | undefined;
}

/** Shared by all workspaces, and larger than one search so that a search never evicts its own files. */
const cache = new LRUCache<string, Known>({
  maxSize: SEARCH_LIMITS.indexBytes * 1.5,
  sizeCalculation: bytesOf,
});

/** The index of each searchable file among `entries`. Only new and changed files are read. */
export async function gatherCorpus(
  entries: Iterable<Entry>,
  pace: Pace,
  limits = SEARCH_LIMITS,
): Promise<Corpus> {
  const corpus: Corpus = { files: [], unreadable: [], garbled: [], partial: false };
  const hasher = new TermHasher();
  let bytes = 0;
  for (const entry of await searchable(entries, corpus, pace, limits.entries)) {
    if (pace.due) await pace.rest();
    const stats = statsOf(entry);
    if (!stats?.isFile()) continue;
    const key = `${entry.absolute}\0${entry.relative}`;
    const stamp = `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
    let known = cache.get(key);
    const stale = known?.stamp !== stamp;
    if (bytes > limits.indexBytes || (stale && pace.elapsedMs > limits.indexingMs)) {
      corpus.partial = true;
      continue;
    }
    if (!known || stale) {
      const fits = stats.size <= (isDocument(entry.relative) ? MAX_FILE_BYTES : limits.textFileBytes);
      known = { stamp: hasSettled(stats) ? stamp : undefined, index: undefined };
      if (fits) known.index = await indexFile(entry, hasher, pace).catch(() => undefined);
      // A cancelled search must not leave the file on record as unreadable.
      pace.signal.throwIfAborted();
      cache.set(key, known);
    }
    bytes += bytesOf(known);
    if (known.index?.garbled && MEANT_FOR_READING.test(entry.relative)) corpus.garbled.push(entry.relative);
    if (known.index) corpus.files.push({ entry, index: known.index });
    else if (stats.size > 0 && MEANT_FOR_READING.test(entry.relative)) corpus.unreadable.push(entry.relative);
  }
  return corpus;
}

/** Text files, then documents: one of those takes as long to read as hundreds of the others. */
async function searchable(
  entries: Iterable<Entry>,
  corpus: Corpus,
  pace: Pace,
  most: number,
): Promise<Entry[]> {
  const [texts, documents]: [Entry[], Entry[]] = [[], []];
  let seen = 0;
  for (const entry of entries) {
    if (++seen > most) {
      corpus.partial = true;
      break;
    }
    if (pace.due) await pace.rest();
    if (entry.kind !== "file" || entry.ignored || isSecretFile(entry.absolute)) continue;
    (isDocument(entry.relative) ? documents : texts).push(entry);
  }
  const written = texts.filter(({ relative }) => seen === 1 || !NOT_PROSE_OR_CODE.test(relative));
  return [...written, ...documents];
}

function statsOf(entry: Entry): Stats | undefined {
  try {
    return lstatSync(entry.absolute);
  } catch {
    return undefined;
  }
}

/** File times move in ticks: of a few milliseconds, or on some disks of two seconds. */
function hasSettled({ ctimeMs }: Stats): boolean {
  return Math.abs(Date.now() - ctimeMs) > (ctimeMs % 1000 === 0 ? 2000 : 30);
}

function bytesOf({ index }: Known): number {
  const overhead = 1000;
  return (
    overhead + (index ? index.terms.byteLength + index.ends.byteLength + 2 * (index.text?.length ?? 0) : 0)
  );
}
