import type { Run } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { finishRun } from "./finish.ts";

/**
 * Stops a run. One that has not begun ends here; a running one is ended by its worker, or by the next if that
 * one died. `rollback` also deletes the run and its checkpoints. False if it had already finished.
 */
export function cancelRun(
  store: Store,
  runId: string,
  action: NonNullable<Run["cancel"]> = "interrupt",
): Promise<boolean> {
  return store.transaction(async (inside) => {
    const found = await inside.runs.find(runId);
    if (!found || found.outcome) return false;
    // Locks go session first, then run, as for a worker that is finishing it.
    await inside.sessions.update(found.session_id, {});
    const run = await inside.runs.requestCancel(runId, action);
    // One that goes on with a turn is left to a worker too, which has that turn to close.
    const closesTurn = run !== undefined && run.position < 0;
    if (run?.status === "pending" && !closesTurn)
      await finishRun(inside, run, { runId, epoch: 0 }, { stop_reason: "cancelled" });
    return run !== undefined;
  });
}
