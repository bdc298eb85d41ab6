import type { Lease } from "../store/lease.ts";
import type { Outcome, Run } from "../store/run.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";

function statusOf({ stop_reason, error }: Outcome): Run["status"] {
  if (stop_reason === "cancelled") return "interrupted";
  return error ? "error" : "success";
}

/** Runs that are queued behind a request for approval do not make a session busy. */
export async function statusWithRuns(store: Store, sessionId: string): Promise<Session["status"]> {
  return (await store.calls.waiting(sessionId)).length > 0 ? "interrupted" : "busy";
}

async function statusAfter(store: Store, finished: Run): Promise<Session["status"]> {
  const { session_id, root_id, epoch, cancel } = finished;
  const open = await store.runs.unfinished(root_id);
  if (open.some((run) => run.session_id === session_id)) return statusWithRuns(store, session_id);
  const leftItsMark = epoch > 0 && cancel !== "rollback";
  const last = (leftItsMark ? finished : await store.runs.lastWorked(session_id))?.outcome;
  if (last?.error) return "error";
  return last?.paused ? "interrupted" : "idle";
}

/**
 * Every run ends here, together with what follows from its end. Call it in a transaction that has locked the
 * session. Undefined if the lease had passed on.
 */
export async function finishRun(
  inside: Store,
  run: Run,
  lease: Lease,
  outcome: Outcome,
): Promise<Run | undefined> {
  const finished = await inside.runs.finish(lease, statusOf(outcome), outcome);
  if (!finished) return undefined;
  await inside.replies.noteFinished(finished);
  await inside.webhooks.noteFinished(finished);
  if (finished.cancel === "rollback") await inside.runs.delete(finished);
  await inside.sessions.update(run.session_id, { status: await statusAfter(inside, finished) });
  return finished;
}
