import type { Lease } from "../store/lease.ts";
import type { Outcome, Run } from "../store/run.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";

function statusOf({ stop_reason, error }: Outcome): Run["status"] {
  if (stop_reason === "cancelled") return "interrupted";
  return error ? "error" : "success";
}

/** Sets a session's status from its runs. Call it in the transaction that changed them, with the session locked. */
export async function refreshStatus(store: Store, session: Session): Promise<void> {
  const status = await store.runs.sessionStatus(session);
  if (status !== session.status) await store.sessions.update(session.id, { status });
}

/** Every run ends here, in one transaction with what follows from its end. Undefined if the lease had passed on. */
export function finishRun(store: Store, run: Run, lease: Lease, outcome: Outcome): Promise<Run | undefined> {
  return store.transaction(async (inside) => {
    const session = await inside.sessions.update(run.session_id, {});
    const finished = await inside.runs.finish(lease, statusOf(outcome), outcome);
    if (!finished) return undefined;
    await inside.replies.noteFinished(finished);
    await inside.webhooks.noteFinished(finished);
    if (finished.cancel === "rollback") await inside.runs.delete(finished);
    await refreshStatus(inside, session);
    return finished;
  });
}
