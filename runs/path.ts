import type { Checkpoint } from "@langchain/langgraph-checkpoint";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import type { Store } from "../store/store.ts";

const BRANCH = "branch:to:";

/** The nodes that were due to run after a checkpoint: those with an edge into them, and those sent a task. */
function dueAfter({ channel_values: channels }: Checkpoint): string[] {
  const branches = Object.keys(channels).filter((name) => name.startsWith(BRANCH));
  const tasks = (channels.__pregel_tasks ?? []) as { node: string }[];
  const nodes = [...branches.map((name) => name.slice(BRANCH.length)), ...tasks.map(({ node }) => node)];
  return "__start__" in channels ? ["__start__"] : [...new Set(nodes)];
}

/**
 * The way that a turn took through its graph, as the nodes of each superstep. The last is `__end__`, or where
 * the turn stopped. Empty once its checkpoints have been pruned.
 */
export async function pathOfTrace(store: Store, traceId: string): Promise<string[][]> {
  const trace = await store.traces.resolve(traceId);
  const checkpointer = new Checkpointer(store);
  const configurable = { thread_id: trace.session_id, checkpoint_ns: "" };
  const due = new Map<string, string[]>();

  for (const run of await store.runs.ofTurn(trace.id)) {
    if (run.session_id !== trace.session_id) continue;
    for await (const { checkpoint } of checkpointer.list({ configurable }, { filter: { run_id: run.id } })) {
      due.set(checkpoint.id, dueAfter(checkpoint));
    }
  }
  // A replay starts from a checkpoint that the original's run saved.
  const checkpoint_id = trace.replay_of && (await store.traces.steps(trace.id))[0]?.checkpoint_id;
  const start =
    checkpoint_id && (await checkpointer.get({ configurable: { ...configurable, checkpoint_id } }));
  if (start) due.set(start.id, dueAfter(start));

  return [...due]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, nodes]) => (nodes.length > 0 ? nodes : ["__end__"]));
}
