import { join } from "node:path";
import type { Command } from "commander";
import { DEFAULT_THRESHOLDS, type Thresholds } from "../../store/config/thresholds.ts";
import { UsageError } from "../../store/errors.ts";
import { type Home, readTextIfPresent } from "../../store/home.ts";
import { DEFAULT_DAYS, MAX_DAYS } from "../../traces/vocabulary.ts";
import { JSON_OPTION, positiveInteger } from "../arguments.ts";
import { withStore } from "../context.ts";
import { printData } from "../output.ts";

/** Loading the parser and the schema takes longer than the rest of the command, and few profiles set these. */
async function thresholdsOf(home: Home, profile: string): Promise<Thresholds> {
  const text = readTextIfPresent(join(home.profileFolder(profile), "config.yaml"));
  if (!text?.includes("alert")) return DEFAULT_THRESHOLDS;
  const { Profiles } = await import("../../store/profile.ts");
  return new Profiles(home).get(profile).config.alerts;
}

function stats(options: { days: number; json?: boolean }, command: Command): Promise<void> {
  if (options.days > MAX_DAYS) throw new UsageError(`--days can be at most ${MAX_DAYS}.`);
  return withStore(command, async ({ home, store }) => {
    const [{ statsOf }, { renderStats }] = await Promise.all([
      import("../../traces/stats.ts"),
      import("../traces/stats.ts"),
    ]);
    printData(
      options,
      await statsOf(store, options.days, await thresholdsOf(home, store.profile)),
      renderStats,
    );
  });
}

export function register(program: Command): void {
  program
    .command("stats")
    .description("show success rate, latency, cost and alerts")
    .option("--days <n>", "how many days, today included", positiveInteger, DEFAULT_DAYS)
    .option(...JSON_OPTION)
    .action(stats);
}
