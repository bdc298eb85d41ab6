import { AIMessage } from "@langchain/core/messages";
import {
  Command,
  interrupt,
  MessagesAnnotation,
  MessagesDeltaValue,
  START,
  StateGraph,
  StateSchema,
} from "@langchain/langgraph";
import { expect, test } from "vitest";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { ConflictError, NotFoundError } from "../../store/errors.ts";
import { Store } from "../../store/store.ts";
import { tempStore } from "../support/home.ts";
import { runningLease } from "../support/lease.ts";
import { echo, human, on, say, scalar, stateOf, textsOf, transcriptOf } from "./graphs.ts";

async function setUp() {
  const { store } = await tempStore();
  for (const id of ["s", "copy"]) await store.sessions.create({ id, origin: "cli" });
  return { store, checkpointer: new Checkpointer(store) };
}

async function recalled(store: Store, query: string) {
  return (await store.messages.search({ query, limit: 10 })).map(
    (found) => `${found.session_id}: ${found.text}`,
  );
}

test("a copy outlives its source and goes its own way", async () => {
  const { store, checkpointer } = await setUp();
  await say(store, "s", "apple");
  await checkpointer.copyThread("s", "copy");
  await expect(checkpointer.copyThread("s", "copy")).rejects.toThrow(ConflictError);
  await store.sessions.delete("s");

  expect(await say(store, "copy", "pear")).toEqual(["apple", "re apple", "pear", "re pear"]);
  expect(await scalar(store, "select count(*) from checkpoints")).toBe(6);
  expect(await recalled(store, "apple")).toEqual(["copy: apple", "copy: re apple"]);
});

test("a copy up to a checkpoint does that step afresh, holds nothing later, and is not recalled twice", async () => {
  const { store, checkpointer } = await setUp();
  for (const text of ["apple", "pear", "plum"]) await say(store, "s", text);
  const { value } = await checkpointer.list(on("s"), { filter: { step: 3 } }).next();
  await checkpointer.copyThread("s", "copy", { upToCheckpointId: value.checkpoint.id });
  expect((await checkpointer.getTuple(on("copy")))?.pendingWrites).toEqual([]);
  expect(await scalar(store, "select count(*) from message_versions")).toBe(6 + 3);

  await echo(checkpointer).invoke(null, on("copy"));
  expect(await transcriptOf(store, "copy")).toEqual(["apple", "re apple", "pear", "re pear"]);
  expect((await recalled(store, "pear")).sort()).toEqual(["copy: re pear", "s: pear", "s: re pear"]);
  await expect(checkpointer.copyThread("s", "copy", { upToCheckpointId: "none" })).rejects.toThrow(
    NotFoundError,
  );
});

test("a rollback takes back a run's checkpoints, messages and edits, but not its place in the order", async () => {
  const { store, checkpointer } = await setUp();
  await say(store, "s", "apple");
  const lease = await runningLease(store, "s");
  await echo(new Checkpointer(store, lease)).invoke(
    { messages: [human("quince", "apple"), human("pear")] },
    on("s"),
  );
  const boundary = await store.messages.lastSeq("s");

  await checkpointer.deleteRun("s", lease.runId);
  expect(await stateOf(store, "s")).toEqual(["apple", "re apple"]);
  expect(await transcriptOf(store, "s")).toEqual(["apple", "re apple"]);
  expect(await recalled(store, "pear quince")).toEqual([]);
  await say(store, "s", "plum");
  expect(await store.messages.count("s", { after: boundary })).toBe(2);
});

test("pruning keeps every message, and a subgraph that is paused", async () => {
  const { store, checkpointer } = await setUp();
  let firstSteps = 0;
  const inner = new StateGraph(MessagesAnnotation)
    .addNode("first", () => void firstSteps++)
    .addNode("ask", () => ({ messages: [new AIMessage(interrupt("?") as string)] }))
    .addEdge(START, "first")
    .addEdge("first", "ask")
    .compile();
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("inner", inner)
    .addEdge(START, "inner")
    .compile({ checkpointer });
  await graph.invoke({ messages: [human("one")] }, on("s"));
  await graph.invoke(new Command({ resume: "yes" }), on("s"));
  await graph.invoke({ messages: [human("two")] }, on("s"));

  await checkpointer.prune("s");
  expect(await scalar(store, "select count(*) from checkpoints")).toBe(2);
  await graph.invoke(new Command({ resume: "no" }), on("s"));
  expect(await transcriptOf(store, "s")).toEqual(["one", "yes", "two", "no"]);
  expect(firstSteps).toBe(2);
});

test("a delta channel reloads parallel writers in the live order, after pruning too", async () => {
  const { store, checkpointer } = await setUp();
  const builder = new StateGraph<any, any, any, string>(new StateSchema({ messages: MessagesDeltaValue }));
  for (const name of ["a", "b", "c"]) {
    builder.addNode(name, ({ messages }: any) => ({
      messages: [new AIMessage(`${name}${messages.length}`)],
    }));
    builder.addEdge(START, name);
  }
  let live: unknown[] = [];
  for (let turn = 0; turn < 8; turn++) {
    live = textsOf(
      await builder.compile({ checkpointer }).invoke({ messages: [human(`q${turn}`)] }, on("s")),
    );
  }
  await checkpointer.prune("s");

  const cold = new Checkpointer(new Store({ ...store.database }, "default"));
  expect(live).toHaveLength(32);
  expect(textsOf((await builder.compile({ checkpointer: cold }).getState(on("s"))).values)).toEqual(live);
  expect(await transcriptOf(store, "s")).toEqual(live);
});

test("a rollback takes back the answer to an interrupt, so the thread asks again", async () => {
  const { store, checkpointer } = await setUp();
  const builder = new StateGraph(MessagesAnnotation)
    .addNode("ask", () => ({ messages: [new AIMessage(interrupt("?") as string)] }))
    .addEdge(START, "ask");
  const graph = builder.compile({ checkpointer });
  await graph.invoke({ messages: [human("one")] }, on("s"));
  const lease = await runningLease(store, "s");
  await builder
    .compile({ checkpointer: new Checkpointer(store, lease) })
    .invoke(new Command({ resume: "yes" }), on("s"));

  await checkpointer.deleteRun("s", lease.runId);
  expect((await graph.getState(on("s"))).tasks[0]?.interrupts).toMatchObject([{ value: "?" }]);
  expect(textsOf(await graph.invoke(new Command({ resume: "no" }), on("s")))).toEqual(["one", "no"]);
});
