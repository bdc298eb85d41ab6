import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import type { StoredEvent } from "../store/events.ts";
import type { Lease } from "../store/lease.ts";
import type { Run } from "../store/run.ts";
import { runTopic } from "../store/runs.ts";
import { changes } from "../store/signals.ts";
import type { Store } from "../store/store.ts";

/** Tokens that arrive within this time share one commit. */
const FLUSH_MS = 25;
const PAGE = 100;

export interface RunEvent {
  /** Counts from 0 within the run. */
  seq: number;
  event: string;
  data: unknown;
}

/** Writes a run's events. Readers see only what is stored, so an id means the same after a crash. */
export class EventLog {
  private readonly packer: Checkpointer;
  private buffer: Promise<Omit<StoredEvent, "seq">>[] = [];
  private timer?: NodeJS.Timeout;
  private flushing: Promise<void> = Promise.resolve();
  private held = false;
  private lastSeq?: number;

  constructor(
    private readonly store: Store,
    private readonly run: Run,
    private readonly lease: Lease,
  ) {
    this.packer = new Checkpointer(store, lease);
    if (run.epoch === 1) this.lastSeq = -1;
  }

  append(event: string, data: unknown): void {
    const packed = this.packer.pack(this.run.session_id, data).then((text) => ({ event, data: text }));
    packed.catch(() => {});
    this.buffer.push(packed);
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  /** Keeps what follows until `close`, so that it appears together with the run's end. */
  hold(): void {
    this.held = true;
  }

  /** Returns the function that stores the remaining events, for the transaction that finishes the run. */
  async close(): Promise<(inside: Store) => Promise<void>> {
    this.hold();
    clearTimeout(this.timer);
    await this.flushing;
    const events = await this.take();
    return (inside) => this.write(inside, events);
  }

  private flush(): void {
    this.flushing = this.flushing.then(async () => {
      this.timer = undefined;
      if (this.held) return;
      const events = await this.take();
      await this.store.transaction((inside) => this.write(inside, events));
    });
    // `close` reports a failure.
    this.flushing.catch(() => {});
  }

  private take(): Promise<Omit<StoredEvent, "seq">[]> {
    return Promise.all(this.buffer.splice(0));
  }

  private async write(inside: Store, events: Omit<StoredEvent, "seq">[]): Promise<void> {
    if (events.length === 0) return;
    const last = this.lastSeq ?? (await inside.events.lastSeq(this.run.id));
    await inside.events.append(
      this.lease,
      events.map((event, index) => ({ ...event, seq: last + 1 + index })),
    );
    this.lastSeq = last + events.length;
  }
}

/** A run's events after `after`, live, from whichever process runs it. Ends when the run has finished or is gone. */
export async function* followRun(
  store: Store,
  runId: string,
  { after = -1, signal }: { after?: number; signal?: AbortSignal } = {},
): AsyncGenerator<RunEvent> {
  const packer = new Checkpointer(store);
  let seq = after;
  for await (const _ of changes(store.database.signals, runTopic(runId), signal)) {
    // Read before the events: a run's last events are stored with its end.
    const run = await store.runs.find(runId);
    if (!run) return;
    for (let more = true; more; ) {
      const page = await store.events.after(runId, seq, PAGE);
      for (const stored of page) {
        seq = stored.seq;
        yield { ...stored, data: await packer.unpack(run.session_id, stored.data) };
      }
      more = page.length === PAGE;
    }
    if (run.outcome) return;
  }
}
