import type { Outcome } from "../store/traces/tables.ts";

export const STATUSES = ["running", "waiting", "answered", "stopped", "failed", "cancelled"] as const;
export type Status = (typeof STATUSES)[number];

export const STATUS_OF: Record<Outcome, Status> = {
  running: "running",
  waiting: "waiting",
  answer: "answered",
  unverified: "answered",
  rounds: "stopped",
  budget: "stopped",
  length: "stopped",
  error: "failed",
  cancelled: "cancelled",
};

/** The endings that count against the success rate. A cancelled turn counts neither way. */
export const FAILURES = ["unverified", "rounds", "budget", "length", "error"] as const;
export const FINISHED = ["answer", ...FAILURES] as const;

/** What a reviewer may find. `fine` takes a trace out of the queues without blaming it. */
export const CATEGORIES = [
  "fine",
  "wrong_answer",
  "made_up",
  "misunderstood",
  "bad_plan",
  "wrong_tool",
  "tool_failure",
  "loop",
  "provider_failure",
  "too_slow",
  "too_costly",
  "other",
] as const;
export type Category = (typeof CATEGORIES)[number];

export const QUEUES = ["random", "failures", "flagged"] as const;

export const DEFAULT_DAYS = 7;
export const MAX_DAYS = 3660;
export const DAY_MS = 86_400_000;

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
