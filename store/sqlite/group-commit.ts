import type Sqlite from "better-sqlite3";
import { whenNotBusy } from "./failures.ts";

interface Batch {
  durable: Promise<void>;
  settle(error?: unknown): void;
}

/**
 * Shares one connection among concurrent callers and commits all the writes of one event-loop turn
 * together, so that they pay for one fsync between them.
 */
export class GroupCommit {
  private queue: Promise<void> = Promise.resolve();
  private batch?: Batch;

  constructor(private readonly db: Sqlite.Database) {}

  /** Waits for sole use of the connection. Returns the function that gives it back. */
  lock(): Promise<() => void> {
    const ahead = this.queue;
    let unlock = (): void => {};
    this.queue = new Promise((resolve) => {
      unlock = resolve;
    });
    return ahead.then(() => unlock);
  }

  /** Joins the open transaction, or begins one. Call it with the lock held; await `durable` without. */
  async join(since: number): Promise<Batch> {
    if (this.batch && !this.db.inTransaction) this.commit(this.batch);
    if (this.batch) return this.batch;

    await whenNotBusy(() => this.db.exec("BEGIN IMMEDIATE"), since);
    let settle: Batch["settle"] = () => {};
    const durable = new Promise<void>((resolve, reject) => {
      settle = (error) => (error ? reject(error) : resolve());
    });
    durable.catch(() => {});
    const batch = { durable, settle };
    this.batch = batch;
    setImmediate(() => void this.flush());
    return batch;
  }

  async flush(): Promise<void> {
    const unlock = await this.lock();
    if (this.batch) this.commit(this.batch);
    unlock();
  }

  /** A full disk makes SQLite roll back by itself, taking the whole batch with it. */
  assertOpen(): void {
    if (!this.db.inTransaction) throw Object.assign(new Error("rolled back"), { code: "SQLITE_FULL" });
  }

  private commit(batch: Batch): void {
    this.batch = undefined;
    try {
      this.assertOpen();
      this.db.exec("COMMIT");
      batch.settle();
    } catch (error) {
      if (this.db.inTransaction) this.db.exec("ROLLBACK");
      batch.settle(error);
    }
  }
}
