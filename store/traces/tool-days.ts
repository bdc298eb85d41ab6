import { sql } from "kysely";
import { Scoped } from "../scoped.ts";
import { NO_TOOL_USE, type StepRow, type ToolUse, type TraceTables } from "./tables.ts";

type ClosedStep = Pick<
  StepRow,
  "trace_id" | "id" | "parent_id" | "type" | "name" | "started_at" | "repeated" | "error"
>;

const SUMS = Object.fromEntries(
  Object.keys(NO_TOOL_USE).map((column) => [column, sql.raw(`tool_days.${column} + excluded.${column}`)]),
);

/** Keeps each tool's daily sums as steps close, so that metrics read no steps. */
export class ToolDays extends Scoped<TraceTables> {
  async count(step: ClosedStep, _shares: Map<string, number>): Promise<void> {
    if (step.type !== "tool") return;
    const use = { calls: 1, errors: step.error === null ? 0 : 1, repeats: step.repeated };
    await this.add(new Date(step.started_at).toISOString().slice(0, 10), step.name, use);
  }

  private async add(day: string, tool: string, use: Partial<ToolUse>): Promise<void> {
    await this.sql
      .insertInto("tool_days")
      .values({ ...NO_TOOL_USE, ...use, profile: this.profile, day, tool })
      .onConflict((conflict) => conflict.columns(["profile", "day", "tool"]).doUpdateSet(SUMS))
      .execute();
  }
}
