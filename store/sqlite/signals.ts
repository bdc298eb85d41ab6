import { EventEmitter } from "node:events";
import type Sqlite from "better-sqlite3";
import type { Signals } from "../signals.ts";

const POLL_MS = 100;
/** Each listener that wakes reads its rows again. With a thousand streams, all at once would stall every one. */
const WAKES_AT_ONCE = 20;
const WAKE_GAP_MS = 20;

/** Signals within a process are immediate. SQLite tells only that another process committed, so that wakes everyone. */
export class SqliteSignals implements Signals {
  private readonly topics = new EventEmitter().setMaxListeners(0);
  /** Topics yet to hear of another process's commit, the longest waiting first. */
  private readonly owed = new Set<string | symbol>();
  private listeners = 0;
  private poll?: NodeJS.Timeout;
  private waking?: NodeJS.Timeout;

  constructor(private readonly db: Sqlite.Database) {}

  /** Whether anything in this process, such as a worker or a stream, waits to be woken. */
  get inUse(): boolean {
    return this.listeners > 0;
  }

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
    this.owed.clear();
  }

  private watchOtherProcesses(): void {
    let seen: unknown;
    this.poll = setInterval(() => {
      const version = this.dataVersion() ?? seen;
      if (version === seen) return;
      seen = version;
      for (const topic of this.topics.eventNames()) this.owed.add(topic);
      if (!this.waking) this.wakeSome();
    }, POLL_MS);
  }

  private wakeSome(): void {
    for (const topic of [...this.owed].slice(0, WAKES_AT_ONCE)) {
      this.owed.delete(topic);
      this.topics.emit(topic);
    }
    this.waking = this.owed.size > 0 ? setTimeout(() => this.wakeSome(), WAKE_GAP_MS) : undefined;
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
