import { EventEmitter } from "node:events";
import type Sqlite from "better-sqlite3";
import type { Signals } from "../signals.ts";

const POLL_MS = 100;

/** Signals within a process are immediate. SQLite tells only that another process committed, so that wakes everyone. */
export class SqliteSignals implements Signals {
  private readonly topics = new EventEmitter().setMaxListeners(0);
  private listeners = 0;
  private poll?: NodeJS.Timeout;

  constructor(private readonly db: Sqlite.Database) {}

  notify(topic: string): void {
    this.topics.emit(topic);
  }

  listen(topic: string, wake: () => void): () => void {
    this.topics.on(topic, wake);
    if (this.listeners++ === 0) this.watchOtherProcesses();
    return () => {
      this.topics.off(topic, wake);
      if (--this.listeners === 0) this.close();
    };
  }

  close(): void {
    clearInterval(this.poll);
  }

  private watchOtherProcesses(): void {
    let seen: unknown;
    this.poll = setInterval(() => {
      const version = this.dataVersion() ?? seen;
      if (version !== seen) for (const topic of this.topics.eventNames()) this.topics.emit(topic);
      seen = version;
    }, POLL_MS);
  }

  private dataVersion(): unknown {
    try {
      return this.db.pragma("data_version", { simple: true });
    } catch {
      // Briefly locked by another process's recovery; the next tick asks again.
      return undefined;
    }
  }
}
