import { randomUUID } from "node:crypto";
import type { Lease } from "../../store/lease.ts";
import type { Store } from "../../store/store.ts";

/** The lease of a new run in a session, as a worker would hold it. */
export async function runningLease(store: Store, sessionId: string): Promise<Lease> {
  const id = randomUUID();
  await store.runs.insert({
    ...{ id, turn_id: id, profile: store.profile, session_id: sessionId, root_id: sessionId },
    ...{ graph_id: "graph", assistant_id: "graph", sender: { surface: "cli", by: "owner" } },
    ...{ status: "running", strategy: "enqueue", request: {}, metadata: {}, outcome: null, cancel: null },
    ...{ position: 0, not_before: 0, owner: "here", epoch: 1, attempts: 1, lease_until: null },
    ...{ created_at: 0, updated_at: 0 },
  });
  return { runId: id, epoch: 1 };
}
