import type { Run } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { Recorder } from "../store/traces/recorder.ts";
import { LIMITS, storedText } from "../traces/bounds.ts";
import { Redactor } from "../traces/redact.ts";
import { reportWhenAllDone, stopAwaitedWorkers } from "./delegation.ts";

/** What follows from the end of a run that a worker held, in the transaction that ends it. */
export async function wrapUp(store: Store, finished: Run): Promise<void> {
  if (finished.request.athar?.delegation) return reportWhenAllDone(store, finished);
  const { stop_reason, error } = finished.outcome ?? {};
  if (stop_reason !== "cancelled" && stop_reason !== "error") return;
  if (stop_reason === "cancelled") await stopAwaitedWorkers(store, finished);

  // The graph's host has ended the trace, unless the cancel came after it had returned, it was never called, or
  // the profile could not be read.
  await new Recorder(store, finished.turn_id, Date.now(), []).end(stop_reason, {
    answer: null,
    error: error ? storedText(new Redactor(), error.message, LIMITS.error) : null,
  });
}
