import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import {
  Annotation,
  entrypoint,
  interrupt,
  MessagesAnnotation,
  MessagesValue,
  ReducedValue,
  START,
  StateGraph,
  StateSchema,
  task,
} from "@langchain/langgraph";
import { createAgent, FakeToolCallingModel, tool } from "langchain";
import * as z from "zod";

const Chat = new StateSchema({ messages: MessagesValue });
const Log = new StateSchema({
  log: new ReducedValue(
    z.array(z.string()).default(() => []),
    { reducer: (all: string[], more: string[]) => [...all, ...more] },
  ),
});

/** Streams a model's answer, and says whether stored messages came back as this project's classes. */
export const chat = new StateGraph(Chat)
  .addNode("model", async ({ messages }, config) => {
    config.writer?.({ heard: messages.length, human: messages[0] instanceof HumanMessage });
    return { messages: [await new FakeListChatModel({ responses: ["Hi!"] }).invoke(messages)] };
  })
  .addEdge(START, "model")
  .compile();

/** An uncompiled builder. */
export const steps = new StateGraph(Log)
  .addNode("one", () => ({ log: ["one"] }))
  .addNode("two", (state) => ({ log: [`two after ${state.log.at(-1)}`] }))
  .addEdge(START, "one")
  .addEdge("one", "two");

export const asks = new StateGraph(MessagesAnnotation)
  .addNode("ask", () => ({ messages: [new AIMessage(`First: ${interrupt("first?")}`)] }))
  .addNode("again", () => ({ messages: [new AIMessage(`Second: ${interrupt("second?")}`)] }))
  .addEdge(START, "ask")
  .addEdge("ask", "again")
  .compile();

export const asksInOneNode = new StateGraph(Log)
  .addNode("ask", () => ({ log: [interrupt("first?"), interrupt("second?")] }))
  .addEdge(START, "ask")
  .compile();

export const asksInParallel = new StateGraph(Log)
  .addNode("left", () => ({ log: [`left ${interrupt("left?")}`] }))
  .addNode("right", () => ({ log: [`right ${interrupt("right?")}`] }))
  .addEdge(START, "left")
  .addEdge(START, "right")
  .compile();

const inner = new StateGraph(Log)
  .addNode("work", () => ({ log: ["work"] }))
  .addNode("confirm", () => ({ log: [`confirmed ${interrupt({ sure: "?" })}`] }))
  .addEdge(START, "work")
  .addEdge("work", "confirm")
  .compile();

export const nested = new StateGraph(Log)
  .addNode("before", () => ({ log: ["before"] }))
  .addNode("inner", inner)
  .addEdge(START, "before")
  .addEdge("before", "inner")
  .compile();

export const fails = new StateGraph(Log)
  .addNode("fine", () => ({ log: ["fine"] }))
  .addNode("broken", () => {
    throw new RangeError("out of range");
  })
  .addEdge(START, "fine")
  .addEdge("fine", "broken")
  .compile();

export async function factory(config: { configurable?: { word?: string } }) {
  return new StateGraph(Log, z.object({ tone: z.string().optional() }))
    .addNode("say", async (_state, { context, store }) => {
      const visits = ((await store?.get(["visits"], "count"))?.value.n ?? 0) + 1;
      await store?.put(["visits"], "count", { n: visits });
      return { log: [`${config.configurable?.word} ${context?.tone} ${process.env.GREETING} ${visits}`] };
    })
    .addEdge(START, "say")
    .compile();
}

const add = tool(({ a, b }) => String(a + b), {
  name: "add",
  description: "Adds",
  schema: z.object({ a: z.number(), b: z.number() }),
});

export const agent = () =>
  createAgent({
    model: new FakeToolCallingModel({ toolCalls: [[{ id: "c1", name: "add", args: { a: 2, b: 3 } }], []] }),
    tools: [add],
  });

const double = task("double", (n: number) => n * 2);
export const functional = entrypoint("functional", async ({ n }: { n: number }) => ({ n: await double(n) }));

/** Notes each node in the file `${gate}.log`, and stays in `wait` until the file `gate` exists. */
export const gated = new StateGraph(Annotation.Root({ ...MessagesAnnotation.spec, gate: Annotation<string> }))
  .addNode("begin", ({ gate }) => {
    appendFileSync(`${gate}.log`, "begin\n");
    return { messages: [new AIMessage("begun")] };
  })
  .addNode("wait", async ({ gate }, { signal, writer }) => {
    appendFileSync(`${gate}.log`, "wait\n");
    writer?.("waiting");
    while (!existsSync(gate)) await sleep(10, undefined, { signal });
    return { messages: [new AIMessage("done")] };
  })
  .addEdge(START, "begin")
  .addEdge("begin", "wait")
  .compile();

export const floods = new StateGraph(Annotation.Root({ events: Annotation<number> }))
  .addNode("flood", async ({ events }, { writer }) => {
    for (let n = 0; n < events; n++) {
      writer?.({ n, filler: "x".repeat(20_000) });
      if (n % 50 === 0) await sleep(0);
    }
    return {};
  })
  .addEdge(START, "flood")
  .compile();
