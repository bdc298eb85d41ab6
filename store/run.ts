/** Who asked for something, and where. Decisions are recorded with it. */
export interface Sender {
  /** `cli`, `http`, `studio`, `cron`, a channel's name, or `athar` for work that it gives itself. */
  surface: string;
  /** The user name, key id or chat user. */
  by: string;
  /** Keeps the run for this worker while it lives, so that a terminal's turns run in its own process. */
  worker?: string;
}

/** What to run, in the thread protocol's words. Plain JSON. */
export interface RunRequest {
  /** Null or absent goes on from the checkpoint. */
  input?: unknown;
  command?: { resume?: unknown; update?: unknown; goto?: unknown };
  checkpoint_id?: string;
  config?: { configurable?: Record<string, unknown>; tags?: string[]; recursion_limit?: number };
  context?: unknown;
  stream_mode?: string[];
  stream_subgraphs?: boolean;
  interrupt_before?: string[] | "*";
  interrupt_after?: string[] | "*";
  webhook?: string;
  on_completion?: "delete" | "keep";
  traceparent?: string;
  /** Set by Athar alone. */
  athar?: {
    /** The trace that this run replays. */
    replay_of?: { traceId: string; step: number };
    /** For a delegated worker: the call and the trace step that it belongs to. */
    delegation?: { call_id: string; step_id: string; background: boolean };
  };
}

export type StopReason = "answer" | "unverified" | "rounds" | "budget" | "length" | "error" | "cancelled";

export interface Outcome {
  /** Absent when the run paused. */
  stop_reason?: StopReason;
  answer?: string;
  error?: { error: string; message: string };
  paused?: { checkpoint_id: string; interrupt_ids: string[] };
}

export interface Run {
  id: string;
  profile: string;
  session_id: string;
  /** The session that the user sees: the parent for a delegated worker, else `session_id`. */
  root_id: string;
  /** Also the trace's id. An approval, a failure or a limit starts a new run of the same turn. */
  turn_id: string;
  graph_id: string;
  assistant_id: string;
  sender: Sender;
  /** As in the protocol: a run that paused is a `success`, and a cancelled one is `interrupted`. */
  status: "pending" | "running" | "success" | "error" | "interrupted";
  strategy: "enqueue" | "reject" | "interrupt" | "rollback";
  request: RunRequest;
  metadata: Record<string, unknown>;
  /** Null until the run has finished. */
  outcome: Outcome | null;
  /** The lowest goes first. */
  position: number;
  not_before: number;
  owner: string | null;
  epoch: number;
  attempts: number;
  lease_until: number | null;
  cancel: "interrupt" | "rollback" | null;
  created_at: number;
  updated_at: number;
}

export type RunRow = Omit<Run, "sender" | "request" | "metadata" | "outcome"> & {
  sender: string;
  request: string;
  metadata: string;
  outcome: string | null;
};

export interface RunTables {
  runs: RunRow;
}

export function decodeRun(row: RunRow): Run {
  return {
    ...row,
    sender: JSON.parse(row.sender),
    request: JSON.parse(row.request),
    metadata: JSON.parse(row.metadata),
    outcome: row.outcome ? JSON.parse(row.outcome) : null,
  };
}
