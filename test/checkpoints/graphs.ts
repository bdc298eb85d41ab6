import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { sql } from "kysely";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import type { Lease } from "../../store/lease.ts";
import type { NewSession } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";

export const on = (thread_id: string, checkpoint_id?: string) => ({
  configurable: { thread_id, checkpoint_id },
  durability: "sync" as const,
});

export function echo(checkpointer: Checkpointer) {
  return new StateGraph(MessagesAnnotation)
    .addNode("reply", ({ messages }) => {
      const last = messages.at(-1);
      return { messages: [new AIMessage({ id: `re ${last?.id}`, content: `re ${last?.content}` })] };
    })
    .addEdge(START, "reply")
    .compile({ checkpointer });
}

export const human = (text: string, id = text) => new HumanMessage({ id, content: text });

export async function say(store: Store, id: string, text: string, lease?: Lease) {
  return textsOf(await echo(new Checkpointer(store, lease)).invoke({ messages: [human(text)] }, on(id)));
}

export const textsOf = ({ messages = [] }: { messages?: BaseMessage[] }) =>
  messages.map(({ content }) => content);

export async function stateOf(store: Store, id: string) {
  return textsOf((await echo(new Checkpointer(store)).getState(on(id))).values);
}

export async function transcriptOf(store: Store, id: string) {
  return (await store.messages.list(id)).map(({ text }) => text);
}

/** Adds messages to a session, which is made if need be. */
export async function seed(
  store: Store,
  id: string,
  messages: BaseMessage[],
  fields: Partial<NewSession> = {},
) {
  await store.sessions.createIfAbsent({ id, origin: "cli", ...fields });
  await echo(new Checkpointer(store)).updateState(on(id), { messages }, "reply");
}

export async function scalar(store: Store, query: string) {
  const { rows } = await sql.raw<object>(query).execute(store.sql);
  return Object.values(rows[0] ?? {})[0];
}
