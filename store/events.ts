import { assertLease, type Lease } from "./lease.ts";
import { runTopic } from "./runs.ts";
import { Scoped } from "./scoped.ts";

export interface StoredEvent {
  seq: number;
  event: string;
  /** As `Checkpointer.pack` wrote it. */
  data: string;
}

type Tables = { run_events: StoredEvent & { profile: string; run_id: string } };

const ROWS_AT_ONCE = 1000;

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

  after(runId: string, seq: number, limit: number): Promise<StoredEvent[]> {
    return this.sql
      .selectFrom("run_events")
      .select(["seq", "event", "data"])
      .where("profile", "=", this.profile)
      .where("run_id", "=", runId)
      .where("seq", ">", seq)
      .orderBy("seq")
      .limit(limit)
      .execute();
  }

  /** -1 when there is none. */
  async lastSeq(runId: string): Promise<number> {
    const row = await this.sql
      .selectFrom("run_events")
      .select("seq")
      .where("profile", "=", this.profile)
      .where("run_id", "=", runId)
      .orderBy("seq", "desc")
      .limit(1)
      .executeTakeFirst();
    return row?.seq ?? -1;
  }
}
