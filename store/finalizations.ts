import { randomUUID } from "node:crypto";
import type { SelectQueryBuilder } from "kysely";
import { byShortId, Scoped } from "./scoped.ts";

export const FINALIZATION_STATUSES = ["pending", "running", "done", "failed"] as const;
export type FinalizationStatus = (typeof FINALIZATION_STATUSES)[number];

/** A promise to read a stretch of an ended session for facts. It holds none of the transcript. */
export interface Finalization {
  id: string;
  session_id: string;
  workspace: string | null;
  /** What ended the session. */
  reason: string;
  /** Messages up to here have been read, by this job or an earlier one. */
  after_seq: number;
  /** The session's last message when it ended. */
  through_seq: number;
  status: FinalizationStatus;
  attempts: number;
  /** Rises with each claim, which voids the claim before. */
  epoch: number;
  /** When it may next be claimed: the end of its back-off, or of its lease while it runs. */
  due_at: number;
  learned: number;
  error: string | null;
  created_at: number;
  updated_at: number;
}

type Row = Finalization & { profile: string };

interface FinalizationTables {
  finalizations: Row;
  /** Outlives pruning, so that no message is read twice. */
  finalized_through: { profile: string; session_id: string; seq: number };
}

const UNFINISHED: FinalizationStatus[] = ["pending", "running"];

export function finalizationsTopic(profile: string): string {
  return `finalizations:${profile}`;
}

function decode({ profile: _, ...job }: Row): Finalization {
  return job;
}

export class Finalizations extends Scoped<FinalizationTables> {
  private get rows(): SelectQueryBuilder<FinalizationTables, "finalizations", object> {
    return this.sql.selectFrom("finalizations").where("profile", "=", this.profile);
  }

  /** Queues the messages that no earlier job covers, if there are any. Call it with the session locked. */
  async enqueue(
    job: Pick<Finalization, "session_id" | "workspace" | "reason" | "through_seq">,
  ): Promise<Finalization | undefined> {
    const { profile } = this;
    const covered = await this.sql
      .selectFrom("finalized_through")
      .select("seq")
      .where("profile", "=", profile)
      .where("session_id", "=", job.session_id)
      .executeTakeFirst();
    const after_seq = covered?.seq ?? 0;
    if (job.through_seq <= after_seq) return undefined;
    const now = Date.now();
    const fresh = { status: "pending", attempts: 0, epoch: 0, learned: 0, due_at: now } as const;
    const row = await this.sql
      .insertInto("finalizations")
      .values({ ...job, ...fresh, profile, id: randomUUID(), after_seq, created_at: now, updated_at: now })
      .returningAll()
      .executeTakeFirstOrThrow();
    await this.sql
      .insertInto("finalized_through")
      .values({ profile, session_id: job.session_id, seq: job.through_seq })
      .onConflict((conflict) =>
        conflict.columns(["profile", "session_id"]).doUpdateSet({ seq: job.through_seq }),
      )
      .execute();
    this.scope.notify(finalizationsTopic(profile));
    return decode(row);
  }

  /** One status at a time, so that the index gives the order however long the queue is. */
  private due(status: FinalizationStatus): Promise<Row | undefined> {
    return this.rows
      .selectAll()
      .where("status", "=", status)
      .where("due_at", "<=", Date.now())
      .orderBy("due_at")
      .limit(1)
      .executeTakeFirst();
  }

  /** Takes a job that is due, or whose worker has gone quiet. */
  async claim(leaseMs: number): Promise<Finalization | undefined> {
    for (;;) {
      const job = (await this.due("running")) ?? (await this.due("pending"));
      if (!job) return undefined;
      const claimed = await this.update(job, {
        status: "running",
        epoch: job.epoch + 1,
        attempts: job.attempts + 1,
        due_at: Date.now() + leaseMs,
      });
      if (claimed) return claimed;
    }
  }

  /** Undefined if the job has since been claimed by another, finished or deleted. */
  async update(
    { id, epoch }: Finalization,
    fields: Partial<Omit<Finalization, "id">>,
  ): Promise<Finalization | undefined> {
    const row = await this.sql
      .updateTable("finalizations")
      .set({ ...fields, updated_at: Date.now() })
      .where("profile", "=", this.profile)
      .where("id", "=", id)
      .where("epoch", "=", epoch)
      .where("status", "in", UNFINISHED)
      .returningAll()
      .executeTakeFirst();
    return row && decode(row);
  }

  async resolve(prefix: string): Promise<Finalization> {
    return decode(await byShortId("finalization", prefix, this.rows.selectAll()));
  }

  /** Newest first. */
  async list(filter: {
    limit: number;
    offset?: number;
    status?: FinalizationStatus;
  }): Promise<Finalization[]> {
    const query = filter.status ? this.rows.where("status", "=", filter.status) : this.rows;
    const rows = await query
      .selectAll()
      .orderBy("created_at", "desc")
      .limit(filter.limit)
      .offset(filter.offset ?? 0)
      .execute();
    return rows.map(decode);
  }

  async counts(): Promise<Record<FinalizationStatus, number>> {
    const rows = await this.rows
      .select((row) => ["status", row.fn.countAll().as("count")])
      .groupBy("status")
      .execute();
    const counts = { pending: 0, running: 0, done: 0, failed: 0 };
    for (const { status, count } of rows) counts[status] = Number(count);
    return counts;
  }

  /** Makes failed and backed-off jobs due now, with fresh attempts: one, or all. Returns how many. */
  async retry(id?: string): Promise<number> {
    const now = Date.now();
    let query = this.sql
      .updateTable("finalizations")
      .set({ status: "pending", attempts: 0, error: null, due_at: now, updated_at: now })
      .where("profile", "=", this.profile)
      .where("status", "in", ["failed", "pending"])
      .where("error", "is not", null);
    if (id) query = query.where("id", "=", id);
    const { numUpdatedRows } = await query.executeTakeFirstOrThrow();
    this.scope.notify(finalizationsTopic(this.profile));
    return Number(numUpdatedRows);
  }

  /** Deletes the rows of done jobs, and on request of failed ones. Returns how many. */
  async prune({ failed = false }: { failed?: boolean } = {}): Promise<number> {
    const { numDeletedRows } = await this.sql
      .deleteFrom("finalizations")
      .where("profile", "=", this.profile)
      .where("status", "in", failed ? ["done", "failed"] : ["done"])
      .executeTakeFirstOrThrow();
    return Number(numDeletedRows);
  }
}
