import type { Run } from "../store/run.ts";
import { runTopic } from "../store/runs.ts";
import { changes } from "../store/signals.ts";
import type { Store } from "../store/store.ts";

/**
 * The run once it has finished, in whichever process.
 * @throws NotFoundError if it was deleted, or the signal's reason.
 */
export async function waitForRun(store: Store, runId: string, signal?: AbortSignal): Promise<Run> {
  for await (const _ of changes(store.database.signals, runTopic(runId), signal)) {
    const status = (await store.runs.standing(runId))?.status;
    if (status !== "pending" && status !== "running") return store.runs.get(runId);
  }
  throw signal?.reason;
}
