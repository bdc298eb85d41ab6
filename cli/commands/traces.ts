import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../../store/errors.ts";
import type { Store } from "../../store/store.ts";
import { formatCount } from "../../traces/format.ts";
import type { TraceQuery } from "../../traces/view.ts";
import { DAY_MS, STATUSES, type Status } from "../../traces/vocabulary.ts";
import { JSON_OPTION, positiveInteger } from "../arguments.ts";
import { withAthar, withStore } from "../context.ts";
import { printData, printList } from "../output.ts";
import type { ReplayOptions } from "../replay.ts";

interface Filters {
  session?: string;
  status?: Status;
  search?: string;
  tool?: string;
  days?: number;
  flagged?: boolean;
}

function withFilters(command: Command): Command {
  return command
    .option("--session <id>", "only this session's")
    .addOption(new Option("--status <status>", "only those with this status").choices(STATUSES))
    .option("--search <words>", "only those whose question has these words")
    .option("--tool <name>", "only those that called this tool")
    .option("--days <n>", "only those of the last n days", positiveInteger)
    .option("--flagged", "only those flagged for review");
}

async function queryOf(
  store: Store,
  { session, status, search, tool, days, flagged }: Filters,
): Promise<TraceQuery> {
  const sessionId = session === undefined ? undefined : (await store.sessions.resolve(session)).id;
  return { sessionId, status, search, tool, flagged, since: days && Date.now() - days * DAY_MS };
}

function list(options: Filters & { limit: number; json?: boolean }, command: Command): Promise<void> {
  return withStore(command, async ({ store }) => {
    const [{ listTraces }, { TRACE_COLUMNS }] = await Promise.all([
      import("../../traces/view.ts"),
      import("../traces/list.ts"),
    ]);
    const query = await queryOf(store, options);
    const empty = Object.values(query).some(Boolean)
      ? "No trace matches."
      : 'No traces yet. Every turn leaves one: try athar run "hello".';
    printList(options, await listTraces(store, query, options.limit), TRACE_COLUMNS, empty);
  });
}

function show(
  id: string | undefined,
  options: { step?: number; json?: boolean },
  command: Command,
): Promise<void> {
  return withStore(command, async ({ store }) => {
    const [{ showTrace }, { renderStep, renderTrace }] = await Promise.all([
      import("../../traces/view.ts"),
      import("../traces/show.ts"),
    ]);
    const chosen = id ?? (await store.traces.list({}, 1))[0]?.id;
    const trace = await showTrace(store, chosen ?? "");
    if (!options.step) return printData(options, trace, renderTrace);
    const step = trace.steps.find(({ n }) => n === options.step);
    if (!step)
      throw new UsageError(
        `There is no step ${options.step}: this trace has ${formatCount(trace.steps.length, "step")}.`,
      );
    printData(options, step, renderStep);
  });
}

function exportLines(options: Filters & { json?: boolean }, command: Command): Promise<void> {
  return withStore(command, async ({ store }) => {
    const { eachTrace } = await import("../../traces/view.ts");
    const { stdout } = process;
    // Some readers of JSON Lines split at these, and a terminal obeys some.
    const escaped = (character: string): string =>
      `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    for await (const trace of eachTrace(store, await queryOf(store, options))) {
      if (stdout.write(`${JSON.stringify(trace).replace(/[\x7f-\x9f\u2028\u2029]/g, escaped)}\n`)) continue;
      // It rejects when the reader has gone, as `head` does.
      if (!(await once(stdout, "drain").catch(() => false))) return;
    }
  });
}

function wholeDays(text: string): number {
  if (/^\d{1,5}d?$/.test(text)) return Number.parseInt(text, 10);
  throw new InvalidArgumentError("Give a number of days, such as 30.");
}

function prune(options: { olderThan: number; json?: boolean }, command: Command): Promise<void> {
  return withStore(command, async ({ store }) => {
    const { pruneBefore } = await import("../../traces/prune.ts");
    printData(
      options,
      await pruneBefore(store, Date.now() - options.olderThan * DAY_MS),
      ({ traces, sessions }) =>
        `Deleted ${formatCount(traces, "trace")} older than ${formatCount(options.olderThan, "day")}, and their checkpoints in ${formatCount(sessions, "session")}. Messages and spend are kept.`,
    );
  });
}

export function register(program: Command): void {
  const traces = program.command("traces").description("show what the agent did, step by step");
  withFilters(traces.command("list", { isDefault: true }).description("list turns, newest first"))
    .option("--limit <n>", "how many", positiveInteger, 20)
    .option(...JSON_OPTION)
    .action(list);
  traces
    .command("show")
    .description("show a turn's steps, with their time and cost")
    .argument("[id]", "the trace (default: the newest)")
    .option("--step <n>", "show one step in full", positiveInteger)
    .option(...JSON_OPTION)
    .action(show);
  traces
    .command("replay")
    .description("go on from a step in a new session, without paying for the steps before it")
    .argument("<id>", "the trace")
    .requiredOption("--from <step>", "the first step to take again", positiveInteger)
    .option("--model <provider/model>", "use another model")
    .option(...JSON_OPTION)
    .action(async (id: string, options: ReplayOptions, command: Command) => {
      const { replay } = await import("../replay.ts");
      await withAthar(command, (context) => replay(context, id, options));
    });
  withFilters(
    traces.command("export").description("print traces with their steps as JSON Lines, newest first"),
  )
    .option("--json", "the same: the output is always JSON Lines")
    .action(exportLines);
  traces
    .command("prune")
    .description("delete old traces and checkpoints; messages, spend and reviewed traces stay")
    .option("--older-than <days>", "how old", wholeDays, 30)
    .option(...JSON_OPTION)
    .action(prune);
}
