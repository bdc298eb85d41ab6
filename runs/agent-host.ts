import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { isGraphDrained } from "@langchain/langgraph";
import { buildAgent } from "../graphs/agent.ts";
import { closeOpenCalls } from "../nodes/loose-ends.ts";
import { textOf, thisTurn } from "../nodes/messages.ts";
import { stopReasonOf } from "../nodes/open-turn.ts";
import type { State } from "../nodes/state.ts";
import type { AgentServices, RunScope } from "../nodes/turn.ts";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import { LeaseLostError, messageOf, StorageError, UsageError } from "../store/errors.ts";
import type { Lease } from "../store/lease.ts";
import type { Outcome } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { redactorFor } from "../traces/redact.ts";
import { Trace } from "../traces/trace.ts";
import { AGENT } from "./enqueue.ts";
import { type ActiveRun, type AnyGraph, type HostedGraph, wasCancelled } from "./hosted-graph.ts";
import { hasBegun, streamGraph } from "./stream.ts";

const GATE = "approval";
const NO_TURN = { id: "", opened_by: "", rounds: 0, revisions: 0, changed: false };

function lastWords(messages: BaseMessage[] = []): string | undefined {
  const said = thisTurn(messages).findLast((message) => message.type === "ai" && textOf(message));
  return said && textOf(said);
}

/** Athar's own agent, as a worker runs it. */
export class AgentHost implements HostedGraph {
  readonly id = AGENT;
  private readonly scopes = new Map<string, RunScope>();
  private compiled?: AnyGraph;

  constructor(private readonly services: AgentServices) {}

  async open(store: Store, _config: RunnableConfig, lease?: Lease): Promise<AnyGraph> {
    this.compiled ??= buildAgent(this.services, ({ configurable }) => {
      const scope = this.scopes.get(configurable?.run_id);
      if (!scope) throw new LeaseLostError();
      return scope;
    }) as AnyGraph;
    // A view of the one compiled graph, since compiling costs more than a turn does.
    return Object.assign(Object.create(this.compiled), { checkpointer: new Checkpointer(store, lease) });
  }

  async execute(active: ActiveRun): Promise<Outcome> {
    const { run, store, lease } = active;
    const { athar, traceparent } = run.request;
    const graph = await this.open(store, {}, lease);
    const scope: RunScope = {
      store,
      lease,
      sessionId: run.session_id,
      turnId: run.turn_id,
      worker: run.sender.worker && (run.owner ?? undefined),
      parentStepId: athar?.delegation?.step_id,
      beginning: { traceparent, replayOf: athar?.replay_of },
    };
    this.scopes.set(run.id, scope);
    try {
      return await this.advance(active, graph);
    } catch (error) {
      await scope.node?.catch(() => {});
      if (wasCancelled(active)) return await this.closeCancelled(active, graph, scope);
      const isWorkersBusiness =
        isGraphDrained(error) || error instanceof LeaseLostError || error instanceof StorageError;
      if (active.signal.aborted || isWorkersBusiness) throw error;
      return await this.closeFailed(active, graph, error);
    } finally {
      this.scopes.delete(run.id);
    }
  }

  private async advance(active: ActiveRun, graph: AnyGraph): Promise<Outcome> {
    const { run, log } = active;
    const { interrupt_before: before = [], interrupt_after, stream_mode = [], checkpoint_id } = run.request;
    const begun = await hasBegun(active);
    // The attempt that died may have asked about a message that it never saved.
    if (run.epoch > 1) await this.withdrawUnsaved(active, graph);
    let start = {
      input: begun ? null : await this.newInput(active, graph),
      checkpoint_id: begun ? undefined : checkpoint_id,
    };
    active.signal.throwIfAborted();

    for (; ; start = { input: null, checkpoint_id: undefined }) {
      const interrupts: [string, unknown][] = [];
      const { values, paused } = await streamGraph(active, graph, start.input, {
        // Progress is always stored, for the other surfaces attached to the session.
        modes: [...stream_mode, "custom"],
        configurable: { checkpoint_id: start.checkpoint_id },
        interruptBefore: before === "*" ? before : [GATE, ...before],
        interruptAfter: interrupt_after,
        onInterrupt: (event, data) => interrupts.push([event, data]),
      });
      const state = values as State | undefined;
      if (!paused) return { stop_reason: state?.stop_reason ?? "answer", answer: lastWords(state?.messages) };

      const { next, tasks, config } = await graph.getState({ configurable: { thread_id: run.session_id } });
      const interrupt_ids = tasks.flatMap((task) => task.interrupts.flatMap(({ id }) => id ?? []));
      // The static pause has nothing to show. One more step reaches interrupt(), so a person is asked once.
      if (next.includes(GATE) && interrupt_ids.length === 0) continue;
      log.hold();
      for (const [event, data] of interrupts) log.append(event, data);
      return { paused: { checkpoint_id: config.configurable?.checkpoint_id, interrupt_ids } };
    }
  }

  private async stateOf(
    { run }: ActiveRun,
    graph: AnyGraph,
    checkpoint_id?: string,
  ): Promise<Partial<State>> {
    return (await graph.getState({ configurable: { thread_id: run.session_id, checkpoint_id } })).values;
  }

  private async withdrawUnsaved(active: ActiveRun, graph: AnyGraph): Promise<void> {
    const { messages = [] } = await this.stateOf(active, graph);
    const saved = messages.findLast(({ type }) => type === "ai")?.id;
    await active.store.calls.withdraw(active.run.session_id, "its run crashed first", saved);
  }

  /** A message that the thread already has is not taken again: that would let a client rewrite history. */
  private async newInput(active: ActiveRun, graph: AnyGraph): Promise<unknown> {
    const { request, sender, id, turn_id } = active.run;
    const input = request.input as { messages: { id: string }[] } | null | undefined;
    const mayRepeat = sender.surface === "http" || turn_id !== id;
    if (!input || !mayRepeat) return input ?? null;
    const known = new Set(
      (await this.stateOf(active, graph, request.checkpoint_id)).messages?.map(({ id }) => id),
    );
    const messages = input.messages.filter((message) => !known.has(message.id));
    return messages.length > 0 ? { messages } : null;
  }

  private traceOf({ run, store }: ActiveRun): Trace {
    const place = {
      id: run.turn_id,
      sessionId: run.session_id,
      parentStepId: run.request.athar?.delegation?.step_id,
    };
    return new Trace(store, this.services.profile(store.profile), place);
  }

  /** Leaves the thread at rest, with every call answered and the text that had already streamed. */
  private async closeCancelled(active: ActiveRun, graph: AnyGraph, { draft }: RunScope): Promise<Outcome> {
    const { run, store } = active;
    const { messages = [], turn } = await this.stateOf(active, graph);
    await store.calls.withdraw(run.session_id, "the turn was cancelled");
    const closing = await closeOpenCalls(store, run.session_id, messages);
    if (draft?.text) closing.push(new AIMessage({ id: draft.id, content: draft.text }));
    if (messages.length > 0) {
      const update = {
        messages: closing,
        stop_reason: "cancelled",
        turn: { ...NO_TURN, ...turn, next: "end" },
      };
      await graph.updateState({ configurable: { thread_id: run.session_id } }, update, "verifier");
    }
    await this.traceOf(active).end({ stopReason: "cancelled", answer: draft?.text || null });
    return { stop_reason: "cancelled", answer: draft?.text || undefined };
  }

  private async closeFailed(active: ActiveRun, graph: AnyGraph, error: unknown): Promise<Outcome> {
    const { run } = active;
    await this.withdrawUnsaved(active, graph);
    const stop_reason = stopReasonOf(error);
    const answer =
      stop_reason === "budget" ? lastWords((await this.stateOf(active, graph)).messages) : undefined;
    const name = error instanceof UsageError ? "UsageError" : error instanceof Error ? error.name : "Error";
    const message = redactorFor(this.services.profile(run.profile)).text(messageOf(error));
    await this.traceOf(active).end({ stopReason: stop_reason, error });
    return { stop_reason, answer, error: { error: name, message } };
  }
}
