import { sql } from "kysely";
import { Scoped } from "../scoped.ts";
import { dayOf, type SpendTables } from "../spend/tables.ts";
import { NO_TOOL_USE, type StepRow, type ToolUse, type TraceTables } from "./tables.ts";

export const CLOSED_STEP = [
  "trace_id",
  "n",
  "id",
  "type",
  "name",
  "started_at",
  "repeated",
  "error",
] as const;
export type ClosedStep = Pick<StepRow, (typeof CLOSED_STEP)[number]>;

const SUMS = Object.fromEntries(
  Object.keys(NO_TOOL_USE).map((column) => [column, sql.raw(`tool_days.${column} + excluded.${column}`)]),
);

/** Keeps each tool's daily sums as steps close, so that metrics read no steps. */
export class ToolDays extends Scoped<TraceTables & SpendTables> {
  /** `shares`: for a model's step, the fraction of its prompt that was each tool's output. */
  async count(step: ClosedStep, shares: Map<string, number>): Promise<void> {
    if (step.type === "tool") {
      const errors = step.error === null ? 0 : 1;
      await this.add(dayOf(step.started_at), step.name, { calls: 1, errors, repeats: step.repeated });
    }
    if (shares.size === 0) return;
    const requests = await this.sql
      .selectFrom("spend")
      .select(["day", "input_tokens", "input_nanos", "unpriced", "unmeasured"])
      .where("profile", "=", this.profile)
      .where("trace_id", "=", step.trace_id)
      .where("step_id", "=", step.id)
      .execute();
    for (const { day, input_tokens, input_nanos, ...gaps } of requests) {
      for (const [tool, share] of shares) {
        // Rounded down, so that tools are never charged more than the prompt cost.
        const part = {
          tokens: Math.floor(input_tokens * share),
          prompt_nanos: Math.floor(input_nanos * share),
        };
        await this.add(day, tool, { ...part, ...gaps });
      }
    }
  }

  private async add(day: string, tool: string, use: Partial<ToolUse>): Promise<void> {
    await this.sql
      .insertInto("tool_days")
      .values({ ...NO_TOOL_USE, ...use, profile: this.profile, day, tool })
      .onConflict((conflict) => conflict.columns(["profile", "day", "tool"]).doUpdateSet(SUMS))
      .execute();
  }
}
