export const STOP_REASONS = [
  "answer",
  "unverified",
  "rounds",
  "budget",
  "length",
  "error",
  "cancelled",
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

export const OPEN = ["running", "waiting"] as const;
export type Outcome = StopReason | (typeof OPEN)[number];

export type Destination = "otlp" | "langsmith";

export interface TraceRow {
  id: string;
  session_id: string;
  graph_id: string;
  /** The UTC day on which it started. */
  day: string;
  outcome: Outcome;
  started_at: number;
  /** The last sign of work; once it has ended, the end. */
  active_at: number;
  waited_ms: number;
  /** Null until it ends. */
  duration_ms: number | null;
  step_count: number;
  /** The tools it called, each between spaces. */
  tools: string;
  traceparent: string | null;
  replay_of: string | null;
  replay_from: number | null;
  flagged_at: number | null;
  flag_note: string | null;
  marked_at: number | null;
  category: string | null;
  note: string | null;
  /** The start of the question, folded for search. */
  keywords: string;
  error: string | null;
  question: string;
  answer: string | null;
}

export interface StepRow {
  trace_id: string;
  n: number;
  id: string;
  /** The `delegate` step whose worker took this one. */
  parent_id: string | null;
  session_id: string;
  checkpoint_id: string | null;
  type: "model" | "tool";
  name: string;
  model: string | null;
  started_at: number;
  /** Null while it runs. */
  duration_ms: number | null;
  /** A hash of a tool's name and arguments. */
  fingerprint: string | null;
  repeated: 0 | 1;
  usage: string | null;
  result_length: number | null;
  error: string | null;
  arguments: string | null;
  result: string | null;
}

export const NO_TOOL_USE = {
  calls: 0,
  errors: 0,
  repeats: 0,
  tokens: 0,
  prompt_nanos: 0,
  unpriced: 0,
  unmeasured: 0,
};
export type ToolUse = typeof NO_TOOL_USE;

/** One span that is yet to be sent: step `n`, or the turn itself if that is 0. */
export interface ExportRow {
  destination: Destination;
  trace_id: string;
  n: number;
  due_at: number;
  attempts: number;
}

type Owned<Row> = Row & { profile: string };

export interface TraceTables {
  traces: Owned<TraceRow>;
  trace_steps: Owned<StepRow>;
  /** Running sums, which outlive their traces as the ledger does. */
  tool_days: Owned<ToolUse & { day: string; tool: string }>;
  trace_exports: Owned<ExportRow>;
}

export function isOpen(outcome: Outcome): outcome is (typeof OPEN)[number] {
  return outcome === "running" || outcome === "waiting";
}
