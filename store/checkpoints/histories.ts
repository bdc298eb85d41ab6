import { type Kysely, sql } from "kysely";
import { NotFoundError } from "../errors.ts";
import { assertLease, type Lease } from "../lease.ts";
import type { Scope } from "../scoped.ts";
import { cachesOf, type HistoryCache } from "./cache.ts";
import { History } from "./history.ts";

/** Opens a profile's histories, each time in a transaction and with whatever is cached of them. */
export class Histories {
  /** Held here too, so that a run keeps its cache when others crowd it out of the shared one. */
  private last?: { sessionId: string; cache: HistoryCache };

  constructor(private readonly store: Scope) {}

  cached(sessionId: string): HistoryCache | undefined {
    if (this.last?.sessionId === sessionId) return this.last.cache;
    return cachesOf(this.store.database).get(this.cacheKey(sessionId));
  }

  /** Gives undefined for a session that has no history. */
  read<T>(sessionId: string, work: (history: History) => Promise<T>): Promise<T | undefined> {
    const { store } = this;
    const inside = async (sql: Kysely<unknown>): Promise<T | undefined> => {
      const scope = Object.create(store, { sql: { value: sql } });
      const history = await History.find(scope, sessionId, this.cached(sessionId));
      this.last = undefined;
      if (!history) return undefined;
      this.last = { sessionId, cache: history.cache };
      const result = await work(history);
      this.share(history);
      return result;
    };
    return store.sql.isTransaction
      ? inside(store.sql)
      : store.sql.transaction().setAccessMode("read only").execute(inside);
  }

  /** @throws NotFoundError if the session is gone, or is no longer the one that was last read. */
  async write<T>(sessionId: string, work: (history: History) => Promise<T>, lease?: Lease): Promise<T> {
    const [history, result] = await this.store.transaction(async (scope) => {
      if (lease) await assertLease(scope, lease);
      const history = await History.forWriting(scope, sessionId, this.cached(sessionId));
      if (this.last?.sessionId === sessionId) {
        if (this.last.cache.key !== history.key) throw new NotFoundError("session");
        this.last.cache = history.cache;
      }
      const result = await work(history);
      this.share(history);
      return [history, result] as const;
    });
    this.last = { sessionId, cache: history.cache };
    return result;
  }

  async sessionIds(): Promise<string[]> {
    const { rows } = await sql<{
      session_id: string;
    }>`select session_id from histories where profile = ${this.store.profile}`.execute(this.store.sql);
    return rows.map((row) => row.session_id);
  }

  async delete(sessionId: string): Promise<void> {
    await sql`delete from histories where profile = ${this.store.profile} and session_id = ${sessionId}`.execute(
      this.store.sql,
    );
    this.last = undefined;
    cachesOf(this.store.database).delete(this.cacheKey(sessionId));
  }

  private share({ sessionId, cache }: History): void {
    const caches = cachesOf(this.store.database);
    // An entry is weighed only when it enters.
    caches.delete(this.cacheKey(sessionId));
    caches.set(this.cacheKey(sessionId), cache);
  }

  private cacheKey(sessionId: string): string {
    return `${this.store.profile}/${sessionId}`;
  }
}
