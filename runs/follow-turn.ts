import type { Progress } from "../nodes/progress.ts";
import type { Run } from "../store/run.ts";
import { sessionTopic } from "../store/runs.ts";
import { changes } from "../store/signals.ts";
import type { Store } from "../store/store.ts";
import { followRun } from "./events.ts";

/**
 * Follows a turn from `first` until it has gone as far as it can: through its background workers and their
 * synthesis, or up to a request for approval. Returns its latest run.
 */
export async function followTurn(
  store: Store,
  first: Run,
  stop: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Run> {
  const held = new AbortController();
  const seen = new Set(first.outcome ? [first.id] : []);
  let shown = Promise.resolve();
  const show = async (run: Run): Promise<void> => {
    for await (const { event, data } of followRun(store, run.id, {
      signal: run.outcome ? undefined : held.signal,
    })) {
      if (event === "custom") onProgress(data as Progress);
    }
  };

  let latest = first;
  try {
    for await (const _ of changes(store.database.signals, sessionTopic(first.session_id), stop)) {
      const runs = await store.runs.ofTurn(first.turn_id);
      const own = runs.filter(
        (run) => run.session_id === first.session_id && run.created_at >= first.created_at,
      );
      for (const run of own.filter(({ id }) => !seen.has(id))) {
        seen.add(run.id);
        shown = shown.then(() => show(run));
        shown.catch(() => {});
      }
      const open = runs.filter(({ outcome }) => !outcome);
      latest =
        own
          .toSorted((a, b) => Number(!a.outcome) - Number(!b.outcome) || a.updated_at - b.updated_at)
          .at(-1) ?? first;
      if (open.length === 0) await shown;
      const onlyOwn = open.every((run) => run.session_id === first.session_id);
      if (open.length === 0 || (onlyOwn && (await isHeld(store, open)))) break;
    }
  } finally {
    held.abort();
  }
  await shown;
  return latest;
}

async function isHeld(store: Store, open: Run[]): Promise<boolean> {
  const [run] = open;
  return (
    open.every(({ status }) => status === "pending") &&
    !!run &&
    (await store.calls.waiting(run.session_id)).length > 0
  );
}
