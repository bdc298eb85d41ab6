import { LRUCache } from "lru-cache";
import type { Database } from "../database.ts";
import type { Range } from "./ranges.ts";
import { Snapshot } from "./snapshot.ts";

const MAX_CACHED_BYTES = 64 * 1024 * 1024;
const BYTES_BESIDE_BODY = 1000;

/** Tells one stored version from another that took its number after a rollback. */
export interface Mark {
  version: number;
  stamp: number;
}

export const NO_VERSION: Mark = { version: 0, stamp: 0 };

/** The decoded versions of one history. Rows are only appended, so all of it is true while `newest` is stored. */
export class HistoryCache {
  newest = NO_VERSION;
  bytes = BYTES_BESIDE_BODY;
  /** The transcript's messages in the checkpoint saved last, which is nearly always the next one's parent. */
  lastSaved?: { checkpointId: string; messages: Snapshot[] };
  readonly byVersion = new Map<number, Snapshot | Range[]>();
  readonly byId = new Map<unknown, Snapshot>();
  /** A message is found by its snapshot, and a piece of a list by its text. */
  private readonly versions = new Map<Snapshot | string, number>();
  /** Stands for this cache in its snapshots, which must not keep it alive. */
  private readonly token = {};

  constructor(readonly key: string) {}

  add(version: number, content: Snapshot | Range[], body: string): void {
    const isMessage = content instanceof Snapshot;
    this.byVersion.set(version, content);
    this.versions.set(isMessage ? content : body, version);
    if (isMessage && content.id) this.byId.set(content.id, content);
    this.bytes += body.length + BYTES_BESIDE_BODY;
  }

  versionOfPiece(text: string): number | undefined {
    return this.versions.get(text);
  }

  versionOf(message: Snapshot): number | undefined {
    if (message.home === this.token) return message.version;
    const version = this.versions.get(message);
    if (version) {
      message.home = this.token;
      message.version = version;
    }
    return version;
  }
}

const caches = new WeakMap<Database, LRUCache<string, HistoryCache>>();

/** The histories that were used last, by `profile/session`. */
export function cachesOf(database: Database): LRUCache<string, HistoryCache> {
  let recent = caches.get(database);
  if (!recent) {
    // A history too large to fit still enters: its run holds it in memory anyway.
    const sizeCalculation = ({ bytes }: HistoryCache): number => Math.min(bytes, MAX_CACHED_BYTES / 2);
    recent = new LRUCache({ maxSize: MAX_CACHED_BYTES, sizeCalculation });
    caches.set(database, recent);
  }
  return recent;
}
