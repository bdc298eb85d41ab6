import type { BaseMessage } from "@langchain/core/messages";
import type { UserInput } from "../nodes/marks.ts";
import { textOf, thisTurn } from "../nodes/messages.ts";
import type { State } from "../nodes/state.ts";
import type { AgentServices } from "../nodes/turn.ts";
import { Trace } from "../traces/trace.ts";
import type { ActiveRun, AnyGraph } from "./hosted-graph.ts";

export function lastWords(messages: BaseMessage[] = []): string | undefined {
  const said = thisTurn(messages).findLast((message) => message.type === "ai" && textOf(message));
  return said && textOf(said);
}

/** What is stored of the agent's thread, as the holder of one run sees it. */
export class AgentThread {
  constructor(
    readonly active: ActiveRun,
    readonly graph: AnyGraph,
    readonly services: AgentServices,
  ) {}

  /** The messages that the run was queued with. */
  get input(): UserInput[] {
    return (this.active.run.request.input as { messages: UserInput[] } | null | undefined)?.messages ?? [];
  }

  async state(checkpoint_id?: string): Promise<Partial<State>> {
    const configurable = { thread_id: this.active.run.session_id, checkpoint_id };
    return (await this.graph.getState({ configurable })).values;
  }

  /** A message that the thread already has is not taken again: that would let a client rewrite history. */
  unsavedIn({ messages = [] }: Partial<State>): UserInput[] {
    const known = new Set(messages.map(({ id }) => id));
    return this.input.filter(({ id }) => !known.has(id));
  }

  /** An attempt that died may have asked about a message that it never saved. */
  async withdrawUnsaved(): Promise<void> {
    const { run, store, lease } = this.active;
    const { messages = [] } = await this.state();
    const exceptOfMessage = messages.findLast(({ type }) => type === "ai")?.id;
    await store.calls.withdraw(run.session_id, "its run crashed first", { exceptOfMessage, lease });
  }

  trace(id = this.active.run.turn_id): Trace {
    const { run, store, lease } = this.active;
    const parentStepId = run.request.athar?.delegation?.step_id;
    const profile = this.services.profile(store.profile);
    return new Trace(store, profile, { id, sessionId: run.session_id, parentStepId, lease });
  }
}
