import { randomUUID } from "node:crypto";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { END, MessagesValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import * as z from "zod";
import { prose } from "./prose.ts";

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

export const question = (): BaseMessage => new HumanMessage({ id: randomUUID(), content: text("question") });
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
export function fiveNodeGraph(messages = MessagesValue) {
  return new StateGraph(
    new StateSchema({ messages, plan: z.string().optional(), verdict: z.string().optional() }),
  )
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
    .addEdge("verifier", END);
}
