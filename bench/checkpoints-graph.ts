import { randomUUID } from "node:crypto";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { END, type MessagesValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import * as z from "zod";

export type Turn = (
  threadId: string,
  checkpointer: BaseCheckpointSaver,
  input?: BaseMessage[],
) => Promise<void>;

const VOCABULARY = Array.from({ length: 5000 }, (_, index) => (index * 7919 + 1296).toString(36));

/** Words whose frequency falls with their rank, as in prose. */
function prose(characters: number): string {
  const words: string[] = [];
  for (let length = 0; length < characters; length += 1 + (words.at(-1)?.length ?? 0)) {
    words.push(VOCABULARY[Math.floor(VOCABULARY.length ** Math.random()) - 1] ?? "");
  }
  return words.join(" ");
}

/** Written beforehand, so that making them is not measured. */
const TEXTS = Array.from({ length: 64 }, () => ({
  question: prose(100),
  result: prose(4000),
  answer: prose(600),
}));
let textsUsed = 0;

function text(kind: keyof (typeof TEXTS)[number]): string {
  return TEXTS[textsUsed++ % TEXTS.length]?.[kind] ?? "";
}

const question = (): BaseMessage => new HumanMessage({ id: randomUUID(), content: text("question") });
const answer = (): BaseMessage => new AIMessage({ id: randomUUID(), content: text("answer") });
const result = (): BaseMessage =>
  new ToolMessage({ id: randomUUID(), tool_call_id: "call", content: text("result") });
const call = (): BaseMessage =>
  new AIMessage({
    id: randomUUID(),
    content: "",
    tool_calls: [{ id: "call", name: "read_file", args: { path: "notes.md" } }],
  });

/** The input of a single turn that leaves a thread with as many messages as `turns` turns would. */
export function inputWorth(turns: number): BaseMessage[] {
  return [
    ...Array.from({ length: turns - 1 }, () => [question(), call(), result(), answer()]).flat(),
    question(),
  ];
}

/** Five nodes and a model that answers at once. A turn adds a question, a tool call, its result and an answer. */
export function fiveNodeTurn(messages: typeof MessagesValue): Turn {
  const graph = new StateGraph(new StateSchema({ messages, plan: z.string(), verdict: z.string() }))
    .addNode("planner", () => ({ plan: "Read the notes." }))
    .addNode("executor", () => ({ messages: [call()] }))
    .addNode("tools", () => ({ messages: [result()] }))
    .addNode("writer", () => ({ messages: [answer()] }))
    .addNode("verifier", () => ({ verdict: "pass" }))
    .addEdge(START, "planner")
    .addEdge("planner", "executor")
    .addEdge("executor", "tools")
    .addEdge("tools", "writer")
    .addEdge("writer", "verifier")
    .addEdge("verifier", END)
    .compile();
  return async (thread_id, checkpointer, input = [question()]) => {
    graph.checkpointer = checkpointer;
    await graph.invoke({ messages: input }, { configurable: { thread_id }, durability: "sync" });
  };
}
