import { type Kysely, type SelectQueryBuilder, sql } from "kysely";
import { assertLease, type Lease } from "./lease.ts";
import { prepared, type RowKey } from "./prepared.ts";
import type { RunTables } from "./run.ts";
import { runTopic } from "./runs.ts";
import { SCAN } from "./scan.ts";
import { Scoped } from "./scoped.ts";

export interface StoredEvent {
  seq: number;
  event: string;
  /** JSON text, or what `Checkpointer.pack` wrote. */
  data: string;
}

/** A run's result is kept before its first event, where no stream reads. */
export const RESULT_SEQ = -1;

type Tables = RunTables & { run_events: StoredEvent & { profile: string; run_id: string } };

const ROWS_AT_ONCE = 100;

/** All that a reader holds at once, however slow it is. */
export const EVENTS_PER_PAGE = 64;

function eventsOf(
  db: Kysely<Tables>,
  { profile, id }: RowKey,
): SelectQueryBuilder<Tables, "run_events", StoredEvent> {
  return db
    .selectFrom("run_events")
    .select(["seq", "event", "data"])
    .where("profile", "=", profile)
    .where("run_id", "=", id);
}

const pageAfter = prepared((db: Kysely<Tables>, args: RowKey & { seq: number }) =>
  eventsOf(db, args).where("seq", ">", args.seq).orderBy("seq").limit(sql.lit(EVENTS_PER_PAGE)),
);

const resultOfRun = prepared((db: Kysely<Tables>, key: RowKey) =>
  eventsOf(db, key).where("seq", "=", sql.lit(RESULT_SEQ)),
);

export class RunEvents extends Scoped<Tables> {
  /** Call it in a transaction. */
  async append(lease: Lease, events: StoredEvent[]): Promise<void> {
    await assertLease(this.scope, lease);
    const rows = events.map((event) => ({ ...event, profile: this.profile, run_id: lease.runId }));
    for (let from = 0; from < rows.length; from += ROWS_AT_ONCE) {
      await this.sql
        .insertInto("run_events")
        .values(rows.slice(from, from + ROWS_AT_ONCE))
        .execute();
    }
    this.scope.notify(runTopic(lease.runId));
  }

  /** The next page of events. */
  after(id: string, seq: number): Promise<StoredEvent[]> {
    return pageAfter(this.scope, { profile: this.profile, id, seq });
  }

  async result(id: string): Promise<string | undefined> {
    return (await resultOfRun(this.scope, { profile: this.profile, id }))[0]?.data;
  }

  async nextSeq(runId: string): Promise<number> {
    const row = await eventsOf(this.sql, { profile: this.profile, id: runId })
      .orderBy("seq", "desc")
      .limit(1)
      .executeTakeFirst();
    return (row?.seq ?? -1) + 1;
  }

  /** Runs of a session that have begun and had not finished before `since`, in the order in which they ran. */
  async runsSince(sessionId: string, since: number, limit: number): Promise<string[]> {
    const rows = await this.sql
      .selectFrom("runs")
      .select("id")
      .where((run) => run.and({ profile: this.profile, session_id: sessionId }))
      .where("epoch", ">", 0)
      .where((run) => run.or([run("outcome", "is", null), run("updated_at", ">=", since)]))
      .orderBy((run) => run("outcome", "is", null))
      .orderBy("updated_at")
      .limit(limit)
      .execute();
    return rows.map((row) => row.id);
  }

  /** Deletes the events of up to `limit` runs that finished before `time`. False when there were none. */
  async deleteFinishedBefore(time: number, limit: number): Promise<boolean> {
    const old = await this.sql
      .selectFrom("run_events")
      .select("run_id")
      .where("profile", "=", this.profile)
      .where((event) => event("seq", "=", event.lit(0)))
      .where(({ exists, selectFrom }) =>
        exists(
          selectFrom("runs")
            .select("id")
            .whereRef("id", "=", "run_id")
            .where("outcome", "is not", null)
            .where("updated_at", "<", time),
        ),
      )
      .limit(limit)
      .modifyEnd(SCAN)
      .execute();
    if (old.length === 0) return false;
    const ids = old.map((row) => row.run_id);
    await this.sql
      .deleteFrom("run_events")
      .where("run_id", "in", ids)
      .where("seq", ">", RESULT_SEQ)
      .execute();
    return true;
  }
}
