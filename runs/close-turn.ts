import { AIMessage } from "@langchain/core/messages";
import { closeOpenCalls } from "../nodes/loose-ends.ts";
import { AGENT_NAME, stopReasonOf } from "../nodes/open-turn.ts";
import type { RunScope } from "../nodes/turn.ts";
import { messageOf, UsageError } from "../store/errors.ts";
import type { Outcome } from "../store/run.ts";
import { redactorFor } from "../traces/redact.ts";
import type { Trace } from "../traces/trace.ts";
import { type AgentThread, lastWords } from "./agent-thread.ts";

// The ends of a turn that the graph does not reach by itself.

const NO_TURN = { id: "", opened_by: "", rounds: 0, revisions: 0, changed: false };

/** A turn that stopped before its first node has no trace yet. */
async function openTrace(thread: AgentThread, { node, beginning }: RunScope): Promise<Trace> {
  const trace = thread.trace();
  const question = thread.input.at(-1)?.content ?? "";
  if (!node) await trace.begin({ question, graphId: AGENT_NAME, ...beginning });
  return trace;
}

/** A paused turn is over once a run of another turn begins. */
export async function closeSuperseded(thread: AgentThread): Promise<void> {
  const { run, store } = thread.active;
  const last = await store.runs.lastWorked(run.session_id);
  if (last?.outcome?.paused && last.turn_id !== run.turn_id)
    void thread.trace(last.turn_id).end({ stopReason: "cancelled" });
}

/** Leaves the thread at rest, with the user's message, every call answered and the text that had streamed. */
export async function closeCancelled(thread: AgentThread, scope: RunScope): Promise<Outcome> {
  const { run, store, lease } = thread.active;
  const { draft } = scope;
  const state = await thread.state();
  await store.calls.withdraw(run.session_id, "the turn was cancelled", { lease });
  const messages = [
    ...(await closeOpenCalls(store, run.session_id, state.messages ?? [], lease)),
    // A fork's input does not belong after the messages that it was meant to replace.
    ...(run.request.checkpoint_id ? [] : thread.unsavedIn(state)),
    ...(draft?.text ? [new AIMessage({ id: draft.id, content: draft.text })] : []),
  ];
  const update = { messages, stop_reason: "cancelled", turn: { ...NO_TURN, ...state.turn, next: "end" } };
  await thread.graph.updateState({ configurable: { thread_id: run.session_id } }, update, "verifier");
  await (await openTrace(thread, scope)).end({ stopReason: "cancelled", answer: draft?.text || null });
  return { stop_reason: "cancelled", answer: draft?.text || undefined };
}

/** Leaves the thread at the step that failed, for a resume. */
export async function closeFailed(thread: AgentThread, scope: RunScope, error: unknown): Promise<Outcome> {
  await thread.withdrawUnsaved();
  const stop_reason = stopReasonOf(error);
  const answer = stop_reason === "budget" ? lastWords((await thread.state()).messages) : undefined;
  const name = error instanceof UsageError ? "UsageError" : error instanceof Error ? error.name : "Error";
  const message = redactorFor(thread.services.profile(scope.store.profile)).text(messageOf(error));
  await (await openTrace(thread, scope)).end({ stopReason: stop_reason, error });
  return { stop_reason, answer, error: { error: name, message } };
}
