import { sql } from "kysely";
import { inOrder } from "./in-order.ts";
import { assertLease, type Lease } from "./lease.ts";
import { lockName } from "./named-lock.ts";
import { Costs } from "./spend/costs.ts";
import {
  type Account,
  type Charge,
  type Hold,
  NO_CHARGE,
  PERIOD_KEY,
  type Period,
  periodsOf,
} from "./spend/tables.ts";

/** A hold that is not renewed for this long is taken to have lost its owner. */
export const HOLD_LIFETIME_MS = 90_000;

/** Signalled whenever the profile's spend or holds change. */
export function spendTopic(profile: string): string {
  return `spend:${profile}`;
}

/** Where one period stands, in nano-dollars. */
export interface Balance {
  period: Period;
  spent: number;
  /** The worst case of requests that ended without saying what they used. */
  uncertain: number;
  /** The worst case of requests in flight. */
  held: number;
}

/** The ledger. A request is reserved before it is sent and settled after, exactly once. */
export class Spend extends Costs {
  /**
   * Holds the `nanos` that `decide` asks for, with no other reservation between its look at the balances and
   * the hold. `decide` refuses by throwing.
   */
  reserve<Decision extends { nanos: number }>(
    account: Account,
    lease: Lease | undefined,
    decide: (balances: Balance[]) => Decision,
  ): Promise<Decision> {
    return this.exclusively(async (spend) => {
      if (lease) await assertLease(spend.scope, lease);
      const now = Date.now();
      const decision = decide(
        await spend.balances(account, await spend.abandon((hold) => hold.expires_at <= now)),
      );
      const hold = {
        nanos: decision.nanos,
        run_id: lease?.runId ?? null,
        expires_at: now + HOLD_LIFETIME_MS,
      };
      await spend.sql
        .insertInto("spend_holds")
        .values({ ...account, ...hold, profile: this.profile })
        .execute();
      return decision;
    });
  }

  async renew(id: string): Promise<void> {
    await this.sql
      .updateTable("spend_holds")
      .set({ expires_at: Date.now() + HOLD_LIFETIME_MS })
      .where("profile", "=", this.profile)
      .where("id", "=", id)
      .execute();
  }

  /** Appends a request's row and frees its hold, if it has one. A second row for one id is dropped. */
  settle(account: Account, charge: Charge): Promise<Balance[]> {
    return this.exclusively(async (spend) => {
      await spend.append(account, charge);
      return spend.balances(account, []);
    });
  }

  /** For a run whose worker died: what it had in flight may have been billed. */
  async settleAbandoned(runId: string): Promise<void> {
    const ofRun = (hold: Hold): boolean => hold.run_id === runId;
    if ((await this.holds()).some(ofRun)) await this.exclusively((spend) => spend.abandon(ofRun));
  }

  private exclusively<T>(work: (spend: Spend) => Promise<T>): Promise<T> {
    // Waiting in line here leaves the connections free for other runs, and for heartbeats.
    return inOrder(this.scope, spendTopic(this.profile), () =>
      this.scope.transaction(async (scope) => {
        await lockName(scope, "spend");
        const result = await work(new Spend(scope));
        scope.notify(spendTopic(this.profile));
        return result;
      }),
    );
  }

  /** Settles the matching holds as uncertain, and returns the others. */
  private async abandon(matches: (hold: Hold) => boolean): Promise<Hold[]> {
    const holds = await this.holds();
    for (const { nanos, run_id: _run, expires_at: _expiry, ...account } of holds.filter(matches)) {
      await this.append(account, { ...NO_CHARGE, unmeasured: 1, uncertain_nanos: nanos });
    }
    return holds.filter((hold) => !matches(hold));
  }

  private async append(account: Account, charge: Charge): Promise<void> {
    const { profile } = this;
    await this.sql
      .deleteFrom("spend_holds")
      .where("profile", "=", profile)
      .where("id", "=", account.id)
      .execute();
    const { numInsertedOrUpdatedRows } = await this.sql
      .insertInto("spend")
      .values({ ...account, ...charge, profile, created_at: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirstOrThrow();
    if (!numInsertedOrUpdatedRows) return;

    const { nanos, uncertain_nanos, unpriced, unmeasured } = charge;
    const amounts = { nanos, uncertain_nanos, unpriced, unmeasured };
    const sums = Object.keys(amounts).map((column) => [
      column,
      sql.raw(`spend_totals.${column} + excluded.${column}`),
    ]);
    const key = `${account.day} ${account.delegated} ${account.role} ${account.route}`;
    await this.sql
      .insertInto("spend_totals")
      .values(
        [...periodsOf(account), { period: "use" as const, key }].map((period) => ({
          profile,
          ...period,
          ...amounts,
        })),
      )
      .onConflict((conflict) =>
        conflict.columns(["profile", "period", "key"]).doUpdateSet(Object.fromEntries(sums)),
      )
      .execute();
  }

  private async balances(account: Account, holds: Hold[]): Promise<Balance[]> {
    const periods = periodsOf(account);
    // One query, since every other reservation of the profile waits for this one.
    const totals = await this.sql
      .selectFrom("spend_totals")
      .select(["period", "key", "nanos", "uncertain_nanos"])
      .where("profile", "=", this.profile)
      .where(
        "period",
        "in",
        periods.map(({ period }) => period),
      )
      .where(
        "key",
        "in",
        periods.map(({ key }) => key),
      )
      .execute();
    return periods.map(({ period, key }) => {
      const total = totals.find((row) => row.period === period && row.key === key);
      const held = holds.reduce((sum, hold) => sum + (hold[PERIOD_KEY[period]] === key ? hold.nanos : 0), 0);
      return { period, spent: total?.nanos ?? 0, uncertain: total?.uncertain_nanos ?? 0, held };
    });
  }
}
