import type { Database } from "../store/database.ts";
import { Queue, type Ticket } from "../store/queue.ts";
import type { Run } from "../store/run.ts";
import { QUEUE_TOPIC } from "../store/runs.ts";
import { changes } from "../store/signals.ts";
import { Store } from "../store/store.ts";
import { Attempt } from "./attempt.ts";
import { pause } from "./duty.ts";
import type { HostedGraph } from "./hosted-graph.ts";
import { HEARTBEAT_MS, isGone, LEASE_MS, newOwner } from "./owner.ts";

const RUNS_AT_ONCE = 256;
const CLAIMS_AT_ONCE = 64;
/** How soon a run whose process died is noticed. */
const SWEEP_MS = Math.min(1000, HEARTBEAT_MS);

/** Takes runs from the queue and works them. A gateway's takes any; a terminal's, only its own sessions'. */
export class Worker {
  readonly id = newOwner();
  /** Told of failures that belong to no run, such as a full disk. The worker keeps trying. */
  onError: (error: unknown) => void = () => {};

  private readonly graphs = new Map<string, HostedGraph>();
  private readonly queue: Queue;
  private readonly attempts = new Map<string, { attempt: Attempt; done: Promise<void> }>();
  private readonly stopping = new AbortController();
  private sessions: { profile: string; id: string }[] | undefined = [];
  private loops?: Promise<unknown>;
  private heartbeat?: NodeJS.Timeout;

  constructor(private readonly database: Database) {
    this.queue = new Queue(database, this.id);
  }

  host(graph: HostedGraph): void {
    this.graphs.set(graph.id, graph);
  }

  /** Works every profile's runs. */
  serve(): void {
    this.sessions = undefined;
    this.start();
  }

  /** Works this session's runs and its workers', including any that a dead process left. */
  adopt(profile: string, sessionId: string): void {
    if (!this.sessions?.some((known) => known.profile === profile && known.id === sessionId)) {
      this.sessions?.push({ profile, id: sessionId });
    }
    this.start();
  }

  /** Lets each run finish its step, for up to `graceMs`, and hands back those that are not over. */
  async stop(graceMs = 0): Promise<void> {
    this.stopping.abort();
    await this.loops;
    const running = [...this.attempts.values()];
    for (const { attempt } of running) attempt.drain();
    const deadline = setTimeout(() => {
      for (const { attempt } of running) attempt.abandon();
    }, graceMs);
    await Promise.all(running.map(({ done }) => done));
    clearTimeout(deadline);
    clearInterval(this.heartbeat);
  }

  private start(): void {
    this.wake();
    this.heartbeat ??= setInterval(() => void this.renew().catch(this.onError), HEARTBEAT_MS);
    this.loops ??= Promise.all([this.claimLoop(), this.sweepLoop()]);
  }

  private wake(): void {
    this.database.signals.notify(QUEUE_TOPIC);
  }

  private async claimLoop(): Promise<void> {
    for await (const _ of changes(this.database.signals, QUEUE_TOPIC, this.stopping.signal)) {
      await this.claimReady().catch(this.onError);
    }
  }

  private async claimReady(): Promise<void> {
    const room = RUNS_AT_ONCE - this.attempts.size;
    const appetite = { graphIds: [...this.graphs.keys()], sessions: this.sessions, delegatedOnly: room <= 0 };
    const limit = room > 0 ? Math.min(room, CLAIMS_AT_ONCE) : CLAIMS_AT_ONCE;
    const tickets = await this.queue.startable(appetite, limit);
    const fresh = tickets.filter(({ id }) => !this.attempts.has(id));
    await Promise.all(fresh.map((ticket) => this.claim(ticket)));
    if (fresh.length === limit) this.wake();
  }

  private async claim(ticket: Ticket): Promise<void> {
    const run = await this.queue.claim(ticket, Date.now() + LEASE_MS);
    const graph = run && this.graphs.get(run.graph_id);
    if (!graph) return;
    const attempt = new Attempt(graph, new Store(this.database, run.profile), run);
    const done = attempt
      .work()
      .catch((error: unknown) => this.handBackAfter(error, run))
      .finally(() => this.attempts.delete(run.id));
    this.attempts.set(run.id, { attempt, done });
  }

  /** The store failed under the run. Once it works again, the run goes on from its last checkpoint. */
  private async handBackAfter(error: unknown, { id, profile, epoch }: Run): Promise<void> {
    this.onError(error);
    const { signal } = this.stopping;
    for (let handed = false; !handed && !signal.aborted; ) {
      await pause(SWEEP_MS, signal);
      handed = await new Store(this.database, profile).runs.handBack({ runId: id, epoch }, "failed").then(
        () => true,
        () => false,
      );
    }
  }

  /** Also the wake-up for runs that have fallen due, and for a signal that was missed. */
  private async sweepLoop(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const due = await this.sweep().catch(this.onError);
      await pause(Math.min(SWEEP_MS, due ? Math.max(1, due - Date.now()) : SWEEP_MS), signal);
      if (!signal.aborted) this.wake();
    }
  }

  private async sweep(): Promise<number | undefined> {
    const gone = (await this.queue.holders()).filter((holder) => holder.owner !== this.id && isGone(holder));
    await Promise.all(gone.map((holder) => this.queue.evict(holder)));
    if (gone.length > 0) this.wake();
    return this.queue.nextDue();
  }

  private async renew(): Promise<void> {
    await this.queue.renew(Date.now() + LEASE_MS);
    await Promise.all([...this.attempts.values()].map(({ attempt }) => attempt.checkStanding()));
  }
}
