import { type Expression, type SqlBool, sql, type UpdateQueryBuilder, type UpdateResult } from "kysely";
import { inOrder } from "../in-order.ts";
import type { Lease } from "../lease.ts";
import { type Scope, Scoped } from "../scoped.ts";
import { dayOf } from "../spend/tables.ts";
import {
  type Destination,
  OPEN,
  type StepRow,
  type StopReason,
  type TraceRow,
  type TraceTables,
} from "./tables.ts";
import { CLOSED_STEP, type ClosedStep, ToolDays } from "./tool-days.ts";

const INTERRUPTED = "interrupted before it finished";
/** Keeps a row within what PostgreSQL can index, however many tool names a model makes up. */
const MAX_TOOLS_LENGTH = 300;

export type NewTrace = Pick<
  TraceRow,
  "session_id" | "graph_id" | "question" | "keywords" | "traceparent" | "replay_of" | "replay_from"
>;
export type StepResult = Pick<StepRow, "usage" | "result" | "result_length" | "error" | "model">;
export type NewStep = Omit<StepRow, "trace_id" | "n" | "duration_ms" | "repeated" | keyof StepResult> &
  Pick<StepRow, "model">;

/** Runs one write to a trace after this process's earlier ones, which nobody has awaited. */
export function writeInOrder(
  scope: Scope,
  traceId: string,
  write: (scope: Scope) => Promise<void>,
): Promise<void> {
  return inOrder(scope, `trace:${traceId}`, () => scope.transaction(write));
}

/** The writes to one trace, each inside a transaction. With no trace row, they leave nothing. */
export class Recorder extends Scoped<TraceTables> {
  constructor(
    scope: Scope,
    private readonly id: string,
    private readonly now: number,
    private readonly destinations: Destination[],
    private readonly lease?: Lease,
  ) {
    super(scope);
  }

  /** Unlike `leaseHeld`, still true after the run has finished, since nobody waits for these writes. */
  private get notTakenOver(): Expression<SqlBool> {
    const { lease } = this;
    return lease
      ? sql`not exists (select 1 from runs where runs.id = ${lease.runId} and epoch != ${lease.epoch})`
      : sql`true`;
  }

  private get trace(): UpdateQueryBuilder<TraceTables, "traces", "traces", UpdateResult> {
    return this.sql
      .updateTable("traces")
      .where("profile", "=", this.profile)
      .where("id", "=", this.id)
      .where(this.notTakenOver);
  }

  private get openSteps(): UpdateQueryBuilder<TraceTables, "trace_steps", "trace_steps", UpdateResult> {
    return this.sql
      .updateTable("trace_steps")
      .where("profile", "=", this.profile)
      .where("trace_id", "=", this.id)
      .where("duration_ms", "is", null)
      .where(this.notTakenOver);
  }

  async begin(fields: NewTrace): Promise<void> {
    const { id, profile, now } = this;
    const day = dayOf(now);
    const start = { day, started_at: now, active_at: now, waited_ms: 0, step_count: 0, tools: " " };
    const { numInsertedOrUpdatedRows } = await this.sql
      .insertInto("traces")
      .values({ ...fields, ...start, id, profile, outcome: "running" })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirstOrThrow();
    if (numInsertedOrUpdatedRows) return;

    await this.interruptSteps();
    await this.trace
      .set({ outcome: "running", duration_ms: null, answer: null, error: null, active_at: now })
      .set("waited_ms", sql`waited_ms + (${now} - active_at)`)
      .execute();
  }

  async wait(): Promise<void> {
    await this.trace
      .set({ outcome: "waiting", active_at: this.now })
      .where("outcome", "=", "running")
      .execute();
  }

  async end(outcome: StopReason, texts: Pick<TraceRow, "answer" | "error">): Promise<void> {
    const waited = sql<number>`(waited_ms + case outcome when 'waiting' then ${this.now} - active_at else 0 end)`;
    const { numUpdatedRows } = await this.trace
      .set({ ...texts, outcome, active_at: this.now, waited_ms: waited })
      .set("duration_ms", sql`${this.now} - started_at - ${waited}`)
      .where("outcome", "in", OPEN)
      .executeTakeFirstOrThrow();
    if (!numUpdatedRows) return;
    await this.interruptSteps();
    await this.queueExport(0);
  }

  async addStep(step: NewStep): Promise<void> {
    const tool = step.type === "tool" ? `${step.name} ` : "";
    const trace = await this.touched()
      .set("step_count", sql`step_count + 1`)
      .set(
        "tools",
        sql`case when length(tools) < ${MAX_TOOLS_LENGTH} and replace(tools, ${` ${tool}`}, '') = tools
          then tools || ${tool} else tools end`,
      )
      .returning("step_count")
      .executeTakeFirst();
    if (!trace) return;
    const repeated = step.fingerprint && (await this.wasCalled(step)) ? 1 : 0;
    await this.sql
      .insertInto("trace_steps")
      .values({ ...step, profile: this.profile, trace_id: this.id, n: trace.step_count, repeated })
      .execute();
  }

  /** `shares`: for a model's step, the fraction of its prompt that was each tool's output. */
  async finishStep(id: string, { model, ...result }: StepResult, shares: Map<string, number>): Promise<void> {
    await this.touched().execute();
    const steps = await this.openSteps
      .set({ ...result, ...(model && { model }), duration_ms: sql`${this.now} - started_at` })
      .where("id", "=", id)
      .returning(CLOSED_STEP)
      .execute();
    await this.count(steps, shares);
  }

  /** Also the trace's lock, which numbers steps across processes. */
  private touched(): UpdateQueryBuilder<TraceTables, "traces", "traces", UpdateResult> {
    return this.trace.set("active_at", sql`case outcome when 'running' then ${this.now} else active_at end`);
  }

  private async wasCalled({ session_id, fingerprint }: NewStep): Promise<boolean> {
    const earlier = await this.sql
      .selectFrom("trace_steps")
      .select("n")
      .where("profile", "=", this.profile)
      .where("trace_id", "=", this.id)
      .where("session_id", "=", session_id)
      .where("fingerprint", "=", fingerprint)
      .limit(1)
      .execute();
    return earlier.length > 0;
  }

  /** Closes the open steps of the turn itself, or of one worker. The others may be at work in another process. */
  async interruptSteps(workerSessionId?: string): Promise<void> {
    const lastActive = sql`(select active_at from traces where profile = ${this.profile} and id = ${this.id})`;
    const steps = await this.openSteps
      .set({
        error: INTERRUPTED,
        duration_ms: sql`case when ${lastActive} > started_at then ${lastActive} - started_at else 0 end`,
      })
      .where((eb) => (workerSessionId ? eb("session_id", "=", workerSessionId) : eb("parent_id", "is", null)))
      .returning(CLOSED_STEP)
      .execute();
    await this.count(steps, new Map());
  }

  private async count(steps: ClosedStep[], shares: Map<string, number>): Promise<void> {
    for (const step of steps) {
      await new ToolDays(this.scope).count(step, shares);
      await this.queueExport(step.n);
    }
  }

  private async queueExport(n: number): Promise<void> {
    if (this.destinations.length === 0) return;
    const span = { profile: this.profile, trace_id: this.id, n, due_at: this.now, attempts: 0 };
    await this.sql
      .insertInto("trace_exports")
      .values(this.destinations.map((destination) => ({ ...span, destination })))
      .onConflict((conflict) =>
        conflict
          .columns(["profile", "trace_id", "destination", "n"])
          .doUpdateSet({ due_at: this.now, attempts: 0 }),
      )
      .execute();
  }
}
