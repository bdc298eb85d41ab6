import type { Finalization } from "../../store/finalizations.ts";
import { isoTime } from "../overview.ts";

export interface FinalizationView
  extends Omit<Finalization, "epoch" | "due_at" | "created_at" | "updated_at"> {
  /** Null unless it is pending. */
  due_at: string | null;
  created_at: string;
  updated_at: string;
}

export function viewOfFinalization({
  epoch: _,
  due_at,
  created_at,
  updated_at,
  ...job
}: Finalization): FinalizationView {
  return {
    ...job,
    due_at: job.status === "pending" ? isoTime(due_at) : null,
    created_at: isoTime(created_at),
    updated_at: isoTime(updated_at),
  };
}
