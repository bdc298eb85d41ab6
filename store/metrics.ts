import { sql } from "kysely";
import type { Tally } from "./cost.ts";
import { SCAN } from "./scan.ts";
import { afterPrefix, Scoped } from "./scoped.ts";
import { type Account, dayOf, type SpendTables } from "./spend/tables.ts";
import type { Outcome, ToolUse, TraceTables } from "./traces/tables.ts";

export interface TurnGroup {
  day: string;
  outcome: Outcome;
  count: number;
  /** Of those that have ended. */
  durations: number[];
}
export type SpendGroup = Tally & Pick<Account, "day" | "delegated" | "role" | "route">;
export type ToolGroup = ToolUse & { day: string; tool: string };

/** What metrics are made from. Money and tool use come from running sums; only turns are read one by one. */
export class Metrics extends Scoped<TraceTables & SpendTables> {
  /** The turns that started from `since` and before `until`. */
  async turns(since: number, until: number): Promise<TurnGroup[]> {
    const rows = await this.sql
      .selectFrom("traces")
      .select(["day", "outcome", sql<number>`count(*)`.as("count")])
      // One string for a group crosses into JavaScript several times faster than a row for each turn.
      .select(sql<string | null>`string_agg(cast(duration_ms as text), ',')`.as("durations"))
      .where("profile", "=", this.profile)
      .where((row) => row.between("day", dayOf(since), dayOf(until - 1)))
      // The sum keeps the planner on the narrow index by day, which is already in the order of the groups.
      .where(sql<boolean>`started_at + 0 between ${since} and ${until - 1}`)
      .groupBy(["day", "outcome"])
      .modifyEnd(SCAN)
      .execute();
    return rows.map((row) => ({ ...row, durations: JSON.parse(`[${row.durations ?? ""}]`) }));
  }

  async spend(firstDay: string, lastDay: string): Promise<SpendGroup[]> {
    const totals = await this.sql
      .selectFrom("spend_totals")
      .select(["key", "nanos", "unpriced", "unmeasured"])
      .where("profile", "=", this.profile)
      .where("period", "=", "use")
      .where((row) => row.between("key", firstDay, afterPrefix(lastDay)))
      .execute();
    const lapsedHolds = await this.sql
      .selectFrom("spend_holds")
      .select(["day", "delegated", "role", "route"])
      .where("profile", "=", this.profile)
      .where((row) => row.between("day", firstDay, lastDay))
      .where("expires_at", "<=", Date.now())
      .execute();
    const settled = totals.map(({ key, ...tally }): SpendGroup => {
      const [day = "", delegated, role = "", ...route] = key.split(" ");
      return { ...tally, day, delegated: delegated === "1" ? 1 : 0, role, route: route.join(" ") };
    });
    return [...settled, ...lapsedHolds.map((hold) => ({ ...hold, nanos: 0, unpriced: 0, unmeasured: 1 }))];
  }

  tools(firstDay: string, lastDay: string): Promise<ToolGroup[]> {
    return this.sql
      .selectFrom("tool_days")
      .selectAll()
      .where("profile", "=", this.profile)
      .where((row) => row.between("day", firstDay, lastDay))
      .execute();
  }

  /** The ids of the dearest traces among the newest thousand since a time. */
  async dearestTraces(since: number, limit: number): Promise<string[]> {
    const recent = this.sql
      .selectFrom("traces")
      .select("id")
      .where("profile", "=", this.profile)
      .where("started_at", ">=", since)
      .orderBy("started_at", "desc")
      .limit(1000);
    const rows = await this.sql
      .selectFrom("spend_totals")
      .select("key")
      .where("profile", "=", this.profile)
      .where("period", "=", "task")
      .where("key", "in", recent)
      .orderBy("nanos", "desc")
      .limit(limit)
      .execute();
    return rows.map(({ key }) => key);
  }
}
