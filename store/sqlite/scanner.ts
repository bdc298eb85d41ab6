import { Worker } from "node:worker_threads";
import type { CompiledQuery } from "kysely";
import { BUSY_WAIT_MS } from "./failures.ts";

interface Answer {
  rows: unknown[];
  failure?: { message: string; code?: string };
}

/** Runs reads on a connection in another thread, which starts with the first. It sees only what is committed. */
export class Scanner {
  private thread?: Worker;
  /** In the order asked, which is the order answered. */
  private readonly waiting: { resolve(rows: unknown[]): void; reject(error: unknown): void }[] = [];

  constructor(private readonly file: string) {}

  read({ sql, parameters }: CompiledQuery): Promise<unknown[]> {
    return new Promise((resolve, reject) => {
      this.thread ??= this.start();
      this.thread.postMessage({ sql, parameters });
      this.thread.ref();
      this.waiting.push({ resolve, reject });
    });
  }

  async close(): Promise<void> {
    await this.thread?.terminate();
  }

  private start(): Worker {
    const workerData = { file: this.file, busyWaitMs: BUSY_WAIT_MS };
    const thread = new Worker(new URL("./scan-thread.mjs", import.meta.url), { workerData, execArgv: [] });
    let cause: unknown = new Error("The database was closed during a read.");
    return thread
      .on("message", ({ rows, failure }: Answer) => {
        const asker = this.waiting.shift();
        if (this.waiting.length === 0) thread.unref();
        if (failure) asker?.reject(Object.assign(new Error(failure.message), failure));
        else asker?.resolve(rows);
      })
      .on("error", (error) => (cause = error))
      .on("exit", () => {
        this.thread = undefined;
        for (const { reject } of this.waiting.splice(0)) reject(cause);
      });
  }
}
