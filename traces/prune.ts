import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import { NotFoundError } from "../store/errors.ts";
import { givingWay } from "../store/give-way.ts";
import type { Store } from "../store/store.ts";

/** Deletes traces older than `time`, then the past checkpoints that no trace needs. Messages and spend stay. */
export async function pruneBefore(store: Store, time: number): Promise<{ traces: number; sessions: number }> {
  const traces = await store.traces.prune(time);
  const sessions = await store.traces.dormantSessions(time);
  const checkpointer = new Checkpointer(store);
  for (const id of sessions) {
    await givingWay(checkpointer.prune(id)).catch((error: unknown) => {
      // It was deleted meanwhile.
      if (!(error instanceof NotFoundError)) throw error;
    });
  }
  return { traces, sessions: sessions.length };
}
