import type { Cost, TurnCost } from "../store/cost.ts";
import type { Run, StopReason } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { type ApprovalRequest, describeRequest } from "../tools/approvals.ts";
import { STATUS_OF, type Status } from "../traces/vocabulary.ts";

/** Where a turn stands, as every surface reports it. */
export interface TurnReport {
  session_id: string;
  trace_id: string;
  status: Exclude<Status, "running">;
  stop_reason: StopReason | null;
  answer: string | null;
  error: { error: string; message: string } | null;
  approvals: ApprovalRequest[];
  cost: Cost;
  cost_breakdown: TurnCost;
  /** Background workers of this turn that have not finished. The cost is then "so far". */
  workers_active: number;
}

/** For a run that has finished, or is held behind a request for approval. */
export async function reportTurn(store: Store, run: Run): Promise<TurnReport> {
  const { stop_reason = null, answer = null, error = null } = run.outcome ?? {};
  const cost = await store.spend.ofTrace(run.turn_id);
  const unfinished = await store.runs.unfinished(run.session_id);
  return {
    session_id: run.session_id,
    trace_id: run.turn_id,
    status: STATUS_OF[stop_reason ?? "waiting"] as TurnReport["status"],
    stop_reason,
    answer,
    error,
    approvals: stop_reason ? [] : (await store.calls.waiting(run.session_id)).map(describeRequest),
    cost: cost.total,
    cost_breakdown: cost,
    workers_active: unfinished.filter(
      (other) => other.turn_id === run.turn_id && other.session_id !== run.session_id,
    ).length,
  };
}

/** What a user must be told beside the answer, if anything. */
export function caveatOf({ stop_reason, error }: TurnReport): string | undefined {
  if (error) return error.message;
  const caveats: Partial<Record<StopReason, string>> = {
    unverified: "Unverified: this answer did not pass the check against the tool results.",
    rounds: "Stopped before finishing.",
    length: "The answer was cut off at the model's output limit.",
    cancelled: "Cancelled.",
  };
  return stop_reason ? caveats[stop_reason] : undefined;
}
