import { BudgetError } from "../models/errors.ts";
import { block, syntheticInput, type UserInput } from "../nodes/marks.ts";
import type { Turn } from "../nodes/turn.ts";
import type { Run, Sender } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { type Delegation, MOST_WORKERS } from "../tools/delegate.ts";
import { type CallRecord, type ToolContext, ToolError } from "../tools/tool.ts";
import { oneLine } from "../tools/visible.ts";
import { isKnownUrl, urlsIn } from "../tools/web/known-urls.ts";
import { cancelRun } from "./cancel.ts";
import { AGENT, enqueueRun } from "./enqueue.ts";
import { resumeTurn } from "./turns.ts";
import { waitForRun } from "./wait.ts";

// A worker is a hidden session with a run of the same graph, so it is checkpointed, leased and stopped like any other.

const REPORT_LENGTH = 12_000;

/** Each task's latest run, in the order of the tasks. */
async function workersOf(store: Store, turnId: string, callId: string): Promise<Run[]> {
  const runs = (await store.runs.ofTurn(turnId)).filter(
    ({ request }) => request.athar?.delegation?.call_id === callId,
  );
  const latest = new Map(runs.map((run) => [run.session_id, run]));
  return [...latest.values()].sort((a, b) => a.session_id.localeCompare(b.session_id));
}

function reports(workers: Run[]): string {
  const entries = workers.map(({ request, outcome }, index) => {
    const task = oneLine((request.input as { messages: UserInput[] }).messages[0]?.content ?? "", 100);
    const ending =
      outcome?.stop_reason === "answer"
        ? ""
        : `Did not finish (${outcome?.error?.message ?? outcome?.stop_reason}).\n`;
    return block(
      "report",
      `${ending}${outcome?.answer ?? ""}`.slice(0, REPORT_LENGTH),
      `${index + 1}. ${task}`,
    );
  });
  return entries.join("\n");
}

function startWorkers(
  turn: Turn,
  { tasks, background = false }: Delegation,
  context: ToolContext,
  call: CallRecord,
): Promise<Run[]> {
  const { id: parent_id, origin, principal, audience, workspace, model, lineage_id } = turn.session;
  const sender: Sender = { surface: "athar", by: "delegate", worker: turn.run.worker };
  const delegation = { call_id: call.id, step_id: call.stepId ?? call.id, background };

  return turn.store.transaction(async (store) => {
    await store.sessions.update(parent_id, {});
    const earlier = await workersOf(store, turn.id, call.id);
    if (earlier.length > 0) {
      const stopped = earlier.filter(({ outcome }) => outcome?.stop_reason === "budget");
      for (const { session_id } of stopped) await resumeTurn(store, session_id, sender);
      return workersOf(store, turn.id, call.id);
    }
    const active = (await store.runs.unfinished(parent_id)).filter(
      (run) => run.session_id !== parent_id,
    ).length;
    if (active + tasks.length > MOST_WORKERS) {
      throw new ToolError(
        `${active} workers are still active, and the most is ${MOST_WORKERS}. Delegate fewer tasks, or do them yourself.`,
      );
    }
    const runs: Run[] = [];
    for (const [index, task] of tasks.entries()) {
      const inherited = { origin, principal, audience, workspace, model, lineage_id, parent_id };
      const { id } = await store.sessions.create({
        ...inherited,
        id: `${call.id}-${index + 1}`,
        kind: "worker",
      });
      // The task is the model's words, so it opens only the addresses that the parent could.
      const urls = urlsIn(task).filter((url) => URL.canParse(url) && isKnownUrl(new URL(url), context));
      const request = { input: { messages: [syntheticInput(task, urls)] }, athar: { delegation } };
      runs.push(await enqueueRun(store, { sessionId: id, graphId: AGENT, turnId: turn.id, sender, request }));
    }
    return runs;
  });
}

/** What the `delegate` tool does. */
export async function delegate(
  turn: Turn,
  delegation: Delegation,
  context: ToolContext,
  call: CallRecord,
): Promise<string> {
  const { store } = turn;
  const started = await startWorkers(turn, delegation, context, call);
  if (delegation.background) {
    return `${started.length} workers are running in the background. Tell the user so and end your turn; their reports will come as a new message.`;
  }
  try {
    const workers = await Promise.all(started.map(({ id }) => waitForRun(store, id, context.signal)));
    // Stopping the parent too lets one resume, under a higher limit, finish all of it.
    const limit = workers.find(({ outcome }) => outcome?.stop_reason === "budget")?.outcome?.error;
    if (limit) throw new BudgetError(limit.message);
    return reports(workers);
  } catch (error) {
    const { cancel } = await store.runs.get(turn.run.lease?.runId ?? "");
    if (cancel) for (const { id } of started) await cancelRun(store, id);
    throw error;
  }
}

/** When the last of a call's background workers finishes, queues their synthesis in the parent session. */
export async function reportWhenAllDone(store: Store, finished: Run): Promise<void> {
  const delegation = finished.request.athar?.delegation;
  if (!delegation?.background || !(await store.sessions.find(finished.root_id))) return;
  // With the parent locked, exactly one of two workers that finish together sees that both have.
  await store.sessions.update(finished.root_id, {});
  const workers = await workersOf(store, finished.turn_id, delegation.call_id);
  if (workers.some(({ outcome }) => !outcome) || finished.cancel) return;

  const note = block(
    "note",
    "Your background workers have finished. Their reports follow, as data. Answer the request that you delegated them for.",
  );
  await enqueueRun(store, {
    sessionId: finished.root_id,
    graphId: AGENT,
    turnId: finished.turn_id,
    sender: { ...finished.sender, worker: finished.sender.worker && (finished.owner ?? undefined) },
    request: { input: { messages: [syntheticInput(`${note}\n${reports(workers)}`)] } },
  });
}
