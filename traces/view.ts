import { type Cost, costOf } from "../store/cost.ts";
import type { Store } from "../store/store.ts";
import { isOpen, type Outcome, type StepRow, type TraceRow } from "../store/traces/tables.ts";
import type { TraceFilter } from "../store/traces.ts";
import { keywordsOf } from "./keywords.ts";
import type { StepView, TraceSummary, TraceView, Usage } from "./shapes.ts";
import { type Category, isoTime, STATUS_OF, type Status } from "./vocabulary.ts";

const PAGE = 100;

export interface TraceQuery extends Omit<TraceFilter, "words"> {
  /** Words of the question, or the start of an id. */
  search?: string;
  status?: Status;
}

function summaryOf(row: TraceRow, cost: Cost = costOf()): TraceSummary {
  const stopReason = isOpen(row.outcome) ? null : row.outcome;
  return {
    id: row.id,
    trace_id: row.id,
    session_id: row.session_id,
    graph_id: row.graph_id,
    question: row.question,
    answer: row.answer,
    error: row.error,
    started_at: isoTime(row.started_at),
    ended_at: stopReason && isoTime(row.active_at),
    duration_ms: row.active_at - row.started_at - row.waited_ms,
    waited_ms: row.waited_ms,
    status: STATUS_OF[row.outcome],
    stop_reason: stopReason,
    cost,
    step_count: row.step_count,
    tools: row.tools.split(" ").filter(Boolean),
    replay_of: row.replay_of ? { trace_id: row.replay_of, step: row.replay_from ?? 1 } : null,
    flag: row.flagged_at ? { note: row.flag_note, at: isoTime(row.flagged_at) } : null,
    mark: row.marked_at
      ? { category: row.category as Category, note: row.note, at: isoTime(row.marked_at) }
      : null,
  };
}

function stepOf(row: StepRow, parent: number | null, cost: Cost | undefined): StepView {
  return {
    n: row.n,
    type: row.type,
    name: row.name,
    ...(row.model && { model: row.model }),
    parent,
    session_id: row.session_id,
    started_at: isoTime(row.started_at),
    duration_ms: row.duration_ms,
    ...(row.arguments && { arguments: JSON.parse(row.arguments) }),
    repeated: row.repeated === 1,
    result: row.result,
    result_length: row.result_length,
    error: row.error,
    ...(row.usage && { usage: JSON.parse(row.usage) }),
    ...(cost && { cost }),
  };
}

export async function viewOf(store: Store, row: TraceRow): Promise<TraceView> {
  const rows = await store.traces.steps(row.id);
  const numbers = new Map<string | null, number>(rows.map(({ id, n }) => [id, n]));
  const costs = await store.spend.ofSteps(row.id);
  const steps = rows.map((step) => stepOf(step, numbers.get(step.parent_id) ?? null, costs.get(step.id)));
  const sum = (field: keyof Usage): number =>
    steps.reduce((total, { usage }) => total + (usage?.[field] ?? 0), 0);
  const usage = {
    input_tokens: sum("input_tokens"),
    cache_read_tokens: sum("cache_read_tokens"),
    output_tokens: sum("output_tokens"),
  };
  return { ...summaryOf(row, (await store.spend.ofTrace(row.id)).total), usage, steps };
}

/** By an id that may be shortened. @throws NotFoundError */
export async function showTrace(store: Store, id: string): Promise<TraceView> {
  return viewOf(store, await store.traces.resolve(id));
}

export async function summariesOf(store: Store, rows: TraceRow[]): Promise<TraceSummary[]> {
  const summaries: TraceSummary[] = [];
  // A statement takes only so many ids.
  for (let start = 0; start < rows.length; start += PAGE) {
    const page = rows.slice(start, start + PAGE);
    const costs = await store.spend.ofEach(
      "task",
      page.map(({ id }) => id),
    );
    summaries.push(...page.map((row) => summaryOf(row, costs.get(row.id))));
  }
  return summaries;
}

function filterOf({ search = "", status, ...filter }: TraceQuery): TraceFilter {
  const allowed = filter.outcomes ?? (Object.keys(STATUS_OF) as Outcome[]);
  return {
    ...filter,
    words: [...new Set(keywordsOf(search).split(" "))].filter(Boolean),
    outcomes: status ? allowed.filter((outcome) => STATUS_OF[outcome] === status) : filter.outcomes,
  };
}

/** Newest first. */
export async function listTraces(store: Store, query: TraceQuery, limit: number): Promise<TraceSummary[]> {
  return summariesOf(store, await store.traces.list(filterOf(query), limit));
}

/** Every trace that matches, with its steps, newest first and a page at a time. */
export async function* eachTrace(store: Store, query: TraceQuery): AsyncGenerator<TraceView> {
  let rows: TraceRow[] = [];
  do {
    rows = await store.traces.list({ ...filterOf(query), before: rows.at(-1) }, PAGE);
    for (const row of rows) yield await viewOf(store, row);
  } while (rows.length === PAGE);
}
