import type { Run } from "./run.ts";
import { Scoped } from "./scoped.ts";

export interface Delivery {
  /** The run's id, which lets a receiver drop a repeat. */
  id: string;
  url: string;
  /** The finished run as JSON. It outlives a run that is rolled back. */
  run: string;
  attempts: number;
  next_at: number;
}

interface Tables {
  webhooks: Delivery & { profile: string };
}

/** Run webhooks that have not been delivered yet. */
export class Webhooks extends Scoped<Tables> {
  get topic(): string {
    return `webhooks:${this.profile}`;
  }

  /** Call it in the transaction that finishes the run, so that no crash can lose the webhook. */
  async noteFinished(run: Run): Promise<void> {
    if (!run.request.webhook) return;
    const delivery = { id: run.id, url: run.request.webhook, run: JSON.stringify(run) };
    await this.sql
      .insertInto("webhooks")
      .values({ ...delivery, profile: this.profile, attempts: 0, next_at: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    this.scope.notify(this.topic);
  }

  /** Soonest first. */
  upcoming(limit: number): Promise<Pick<Delivery, "id" | "attempts" | "next_at">[]> {
    return this.sql
      .selectFrom("webhooks")
      .select(["id", "attempts", "next_at"])
      .where("profile", "=", this.profile)
      .orderBy("next_at")
      .limit(limit)
      .execute();
  }

  /** Takes the attempt after `attempts`, unless another process did. A crash leaves it due at `retryAt`. */
  claim(id: string, attempts: number, retryAt: number): Promise<Delivery | undefined> {
    return this.sql
      .updateTable("webhooks")
      .set({ attempts: attempts + 1, next_at: retryAt })
      .where((row) => row.and({ profile: this.profile, id, attempts }))
      .returningAll()
      .executeTakeFirst();
  }

  async retryAt(id: string, next_at: number): Promise<void> {
    await this.sql
      .updateTable("webhooks")
      .set({ next_at })
      .where((row) => row.and({ profile: this.profile, id }))
      .execute();
  }

  async remove(id: string): Promise<void> {
    await this.sql
      .deleteFrom("webhooks")
      .where((row) => row.and({ profile: this.profile, id }))
      .execute();
  }
}
