import { BudgetError } from "../models/errors.ts";
import { block, syntheticInput, type UserInput } from "../nodes/marks.ts";
import type { Progress } from "../nodes/progress.ts";
import type { Turn } from "../nodes/turn.ts";
import type { Run, Sender } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { type Delegation, MOST_WORKERS } from "../tools/delegate.ts";
import { type CallRecord, type ToolContext, ToolError } from "../tools/tool.ts";
import { oneLine } from "../tools/visible.ts";
import { isKnownUrl, urlsIn } from "../tools/web/known-urls.ts";
import { cancelRun } from "./cancel.ts";
import { AGENT, enqueueRun } from "./enqueue.ts";
import { followRun } from "./events.ts";
import { resumeTurn } from "./turns.ts";
import { waitForRun } from "./wait.ts";

// A worker is a hidden session with a run of the same graph, so it is checkpointed, leased and stopped like any other.

const REPORT_LENGTH = 12_000;
/** Each synthesis gets fresh rounds, so only this ends a model that answers every one by delegating again. */
const MOST_WORKERS_IN_A_TURN = 4 * MOST_WORKERS;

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

/** No surface follows a worker's run, and some warnings, such as that a limit is near, are given only once. */
async function noticesOf(store: Store, finished: Run[]): Promise<string[]> {
  const notices = new Set<string>();
  for (const { id } of finished) {
    for await (const { event, data } of followRun(store, id)) {
      const progress = data as Progress;
      if (event === "custom" && progress.type === "notice") notices.add(`From a worker: ${progress.text}`);
    }
  }
  return [...notices];
}

function startWorkers(
  turn: Turn,
  { tasks, background = false }: Delegation,
  context: ToolContext,
  call: CallRecord,
): Promise<Run[]> {
  const { id: parent_id, origin, principal, audience, workspace, model, lineage_id } = turn.session;
  const { lease } = turn.run;
  const sender: Sender = { surface: "athar", by: "delegate", worker: turn.run.worker };
  const delegation = { call_id: call.id, step_id: call.stepId ?? call.id, background };

  return turn.store.transaction(async (store) => {
    await store.sessions.update(parent_id, {});
    // A stop reaches only the workers that exist, and this process may not have heard of it yet.
    if (lease && (await store.runs.get(lease.runId)).cancel) throw new ToolError("The turn was stopped.");
    const earlier = await workersOf(store, turn.id, call.id);
    // Those in the background have reported, or will, and must not do so twice.
    if (earlier.length > 0 && background) return earlier;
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
    const used = new Set((await store.runs.ofTurn(turn.id)).map(({ session_id }) => session_id)).size - 1;
    if (used + tasks.length > MOST_WORKERS_IN_A_TURN) {
      throw new ToolError(
        `${used} workers have been used, and the most for one task is ${MOST_WORKERS_IN_A_TURN}. Answer with what you have.`,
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
  const workers = await Promise.all(started.map(({ id }) => waitForRun(store, id, context.signal)));
  for (const text of await noticesOf(store, workers)) turn.report({ type: "notice", text });
  // Stopping the parent too lets one resume, under a higher limit, finish all of it.
  const limit = workers.find(({ outcome }) => outcome?.stop_reason === "budget")?.outcome?.error;
  if (limit) throw new BudgetError(limit.message);
  return reports(workers);
}

/** Nobody will read what a cancelled run was waiting for. Background workers go on, unless it is rolled back. */
export async function stopAwaitedWorkers(store: Store, cancelled: Run): Promise<void> {
  for (const { id, turn_id, request } of await store.runs.unfinished(cancelled.root_id)) {
    const delegation = turn_id === cancelled.turn_id && request.athar?.delegation;
    if (delegation && (!delegation.background || cancelled.cancel === "rollback")) await cancelRun(store, id);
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
    metadata: { notices: await noticesOf(store, workers) },
    sender: { ...finished.sender, worker: finished.sender.worker && (finished.owner ?? undefined) },
    request: { input: { messages: [syntheticInput(`${note}\n${reports(workers)}`)] } },
  });
}
