import type { CheckpointTuple } from "@langchain/langgraph-checkpoint";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import { NotFoundError } from "../store/errors.ts";
import { givingWay } from "../store/give-way.ts";
import type { Store } from "../store/store.ts";

/** Deletes traces older than `time`, and the old checkpoints of their sessions. Messages and spend stay. */
export async function pruneBefore(store: Store, time: number): Promise<{ traces: number; sessions: number }> {
  // Checkpoints go first, since it is by the traces that a prune which was cut short finds its sessions again.
  const sessions = await store.traces.sessionsToPrune(time);
  const needed = await neededBySpared(store, time);
  const keep = ({ checkpoint, metadata }: CheckpointTuple): boolean =>
    Date.parse(checkpoint.ts) >= time || needed.has(checkpoint.id) || needed.has(Object(metadata).run_id);
  const checkpointer = new Checkpointer(store);
  for (const id of sessions) {
    await givingWay(checkpointer.prune(id, keep)).catch((error: unknown) => {
      // It was deleted meanwhile.
      if (!(error instanceof NotFoundError)) throw error;
    });
  }
  return { traces: await store.traces.prune(time), sessions: sessions.length };
}

/** The ids of the runs and checkpoints that the old traces which stay are drawn and replayed from. */
async function neededBySpared(store: Store, time: number): Promise<Set<string | null>> {
  const needed = new Set<string | null>();
  for (const traceId of await store.traces.spared(time)) {
    for (const { id } of await store.runs.ofTurn(traceId)) needed.add(id);
    for (const { checkpoint_id } of await store.traces.steps(traceId)) needed.add(checkpoint_id);
  }
  return needed;
}
