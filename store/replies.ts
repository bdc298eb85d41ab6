import { sql } from "kysely";
import { Scoped } from "./scoped.ts";

interface Tables {
  due_replies: { profile: string; run_id: string; created_at: number };
}

/** Finished runs that a chat may be waiting for, until their answers are in the outbox. */
export class Replies extends Scoped<Tables> {
  /** Call it in the transaction that finishes the run. It writes nothing for a session that no chat has seen. */
  async noteFinished(run: { id: string; session_id: string }): Promise<void> {
    await sql`
      insert into due_replies (profile, run_id, created_at)
      select profile, ${run.id}, cast(${Date.now()} as bigint) from sessions s
      where profile = ${this.profile} and id = ${run.session_id} and (
        origin = 'cron'
        or exists (select 1 from session_members m where m.profile = s.profile and m.session_id = s.id)
        or exists (select 1 from surfaces a where a.profile = s.profile and a.session_id = s.id and a.kind <> 'cli'))
      on conflict do nothing`.execute(this.sql);
  }

  /** Their run ids, oldest first. */
  async due(): Promise<string[]> {
    const rows = await this.sql
      .selectFrom("due_replies")
      .select("run_id")
      .where("profile", "=", this.profile)
      .orderBy("created_at")
      .execute();
    return rows.map((row) => row.run_id);
  }

  /** False if it was taken already. */
  async take(runId: string): Promise<boolean> {
    const { numDeletedRows } = await this.sql
      .deleteFrom("due_replies")
      .where("profile", "=", this.profile)
      .where("run_id", "=", runId)
      .executeTakeFirst();
    return numDeletedRows > 0;
  }
}
