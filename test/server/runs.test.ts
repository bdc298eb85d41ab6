import { Command } from "@langchain/langgraph";
import { RemoteGraph } from "@langchain/langgraph/remote";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { collect } from "../support/serving.ts";
import { hello, names, said, tempGate, tempHosting } from "./hosting.ts";

test.each([
  ["enqueue", "success", ["first", "begun", "done", "second", "begun", "done"]],
  ["interrupt", "interrupted", ["first", "begun", "second", "begun", "done"]],
  ["rollback", 404, ["second", "begun", "done"]],
] as const)("a second run with the strategy %s", async (multitaskStrategy, firstStatus, messages) => {
  const { client, thread } = await tempHosting();
  const [first, second] = [tempGate("first"), tempGate("second")];
  second.open();
  const { run_id } = await client.runs.create(thread, "gated", { input: first.input });
  await first.reached();
  await expect(client.runs.create(thread, "gated", { multitaskStrategy: "reject" })).rejects.toMatchObject({
    status: 409,
  });
  const next = await client.runs.create(thread, "gated", { input: second.input, multitaskStrategy });
  if (multitaskStrategy === "enqueue") first.open();
  expect(said(await client.runs.join(thread, next.run_id))).toEqual(messages);
  expect((await client.runs.get(thread, run_id).catch((error) => error)).status).toBe(firstStatus);
});

test("concurrent runs on one thread lose nothing, and each waiter gets its own run's state", async () => {
  const { client, thread } = await tempHosting();
  const inputs = Array.from({ length: 12 }, (_, n) => ({ log: [`input ${n}`] }));
  const results: any[] = await Promise.all(
    inputs.map((input) => client.runs.wait(thread, "steps", { input })),
  );
  expect(results.map(({ log }) => log.at(-3))).toEqual(inputs.map(({ log }) => log[0]));
  expect((await client.threads.getState(thread)).values.log).toHaveLength(36);
});

test("a run cancelled in a node stops, stays cancelled, and frees the thread", async () => {
  const { client, thread, request } = await tempHosting();
  const gate = tempGate();
  const { run_id } = await client.runs.create(thread, "gated", { input: gate.input });
  const events = collect(client.runs.joinStream(thread, run_id));
  await gate.reached();
  await expect(client.threads.updateState(thread, { values: {} })).rejects.toMatchObject({ status: 409 });
  await client.runs.cancel(thread, run_id, true);
  gate.open();
  expect((await events).at(-1)).toMatchObject({ event: "end", data: { status: "interrupted" } });
  expect(await client.threads.get(thread)).toMatchObject({
    status: "idle",
    values: { messages: { length: 2 } },
  });
  expect((await request(`GET /v1/traces/${run_id}`)).body).toMatchObject({ status: "cancelled" });
  expect(said(await client.runs.wait(thread, "gated"))).toEqual(["hello", "begun", "done"]);
  expect((await client.runs.get(thread, run_id)).status).toBe("interrupted");
});

test("a client that leaves cancels its run only if it asked to", async () => {
  const { client } = await tempHosting();
  for (const [onDisconnect, status] of [
    ["cancel", "interrupted"],
    [undefined, "success"],
  ] as const) {
    const [gate, leaving] = [tempGate(), new AbortController()];
    const { thread_id } = await client.threads.create();
    const waiting = client.runs.wait(thread_id, "gated", {
      input: gate.input,
      onDisconnect,
      signal: leaving.signal,
    });
    await gate.reached();
    leaving.abort();
    await expect(waiting).rejects.toThrow();
    if (!onDisconnect) gate.open();
    await expect.poll(async () => (await client.runs.list(thread_id))[0]?.status).toBe(status);
  }
});

test("a thread deleted while its run writes stays deleted, and its readers are let go", async () => {
  const { client, thread, store } = await tempHosting();
  const gate = tempGate();
  const events = collect(client.runs.stream(thread, "gated", { input: gate.input }));
  await gate.reached();
  gate.open();
  await client.threads.delete(thread);
  await events.catch((error) => expect(error.status).toBe(404));
  await client.runs.wait(null, "steps", { input: {} });
  expect(await store.sessions.find(thread)).toBeUndefined();
  await client.threads.create({ threadId: thread });
  expect(await client.threads.getHistory(thread)).toEqual([]);
});

test("a delayed run waits its time without holding up others, and many can be cancelled at once", async () => {
  const { client, thread } = await tempHosting();
  const later = await client.runs.create(thread, "steps", { input: { log: ["later"] }, afterSeconds: 3600 });
  const soon = await client.runs.create(thread, "steps", { input: { log: ["soon"] }, afterSeconds: 0.2 });
  expect(await client.runs.join(thread, soon.run_id)).toEqual({ log: ["soon", "one", "two after one"] });
  await client.runs.cancelMany({ status: "pending" });
  expect((await client.runs.get(thread, later.run_id)).status).toBe("interrupted");
});

test("a batch is queued whole or not at all, and stateless threads are not listed", async () => {
  const { client, store } = await tempHosting();
  const good = { assistantId: "steps", input: { log: ["x"] }, interruptBefore: ["two"] };
  await expect(client.runs.createBatch([good, { assistantId: "missing" }])).rejects.toMatchObject({
    status: 404,
  });
  expect(await store.threads.unfinishedRunIds(["pending", "running"])).toEqual([]);
  const runs = await client.runs.createBatch([good, good]);
  for (const run of runs)
    expect(await client.runs.join(run.thread_id, run.run_id)).toMatchObject({ log: ["x", "one"] });
  expect(await client.threads.count()).toBe(1);
});

test("of two answers to one interrupt one wins, and a late one cannot answer the next", async () => {
  const { client, thread, request } = await tempHosting();
  const paused: any = await client.runs.wait(thread, "asks", { input: hello });
  const answers = ["a", "b"].map((resume) => client.runs.wait(thread, "asks", { command: { resume } }));
  const settled = await Promise.allSettled(answers);
  expect(settled.map((each: any) => each.reason?.status).sort()).toEqual([409, undefined]);
  const late = { resume: { [paused.__interrupt__[0].id]: "late" } };
  await expect(client.runs.wait(thread, "asks", { command: late })).rejects.toMatchObject({ status: 409 });
  expect(said(await client.runs.wait(thread, "asks", { command: { resume: false } })).at(-1)).toBe(
    "Second: false",
  );
  await expect(client.runs.wait(thread, "asks", { command: { resume: "more" } })).rejects.toMatchObject({
    status: 409,
  });

  const traces = new Set((await client.runs.list(thread)).map((run: any) => run.trace_id));
  expect(traces.size).toBe(1);
  expect((await request(`GET /v1/traces/${[...traces][0]}`)).body).toMatchObject({
    question: "hello",
    answer: "Second: false",
  });
});

test("interrupts in one node are answered in turn, and parallel ones each by itself", async () => {
  const { client, thread } = await tempHosting();
  await client.runs.wait(thread, "asksInOneNode", { input: {} });
  await client.runs.wait(thread, "asksInOneNode", { command: { resume: "a" } });
  expect(await client.runs.wait(thread, "asksInOneNode", { command: { resume: "b" } })).toEqual({
    log: ["a", "b"],
  });

  const { thread_id } = await client.threads.create();
  const { __interrupt__: asked }: any = await client.runs.wait(thread_id, "asksInParallel", { input: {} });
  const answer = ({ id, value }: any) =>
    client.runs.wait(thread_id, "asksInParallel", { command: { resume: { [id]: value } } });
  await Promise.all(asked.map(answer));
  expect((await client.threads.getState(thread_id)).values.log.sort()).toEqual([
    "left left?",
    "right right?",
  ]);
});

test("a checkpoint with no input goes on from there, and an unknown one is refused", async () => {
  const { client, thread } = await tempHosting();
  const gate = tempGate();
  gate.open();
  await client.runs.wait(thread, "gated", { input: gate.input });
  const [, beforeWait] = await client.threads.getHistory(thread);
  const events = await collect(
    client.runs.stream(thread, "gated", { checkpoint: beforeWait?.checkpoint, streamMode: "updates" }),
  );
  expect(names(events)).toEqual(["metadata", "updates", "end"]);
  expect(gate.visited()).toEqual(["begin", "wait", "wait"]);
  await expect(client.runs.wait(thread, "gated", { checkpointId: "nowhere" })).rejects.toMatchObject({
    status: 404,
  });
});

test.each([{ interruptBefore: ["two"] }, { interruptAfter: ["one"] }, { interruptAfter: "*" as const }])(
  "a run whose worker died just before its breakpoint %j still pauses there",
  async (breakpoint) => {
    const { client, thread, database, athar } = await tempHosting();
    await client.runs.wait(thread, "steps", { input: {}, ...breakpoint });
    const [run] = await client.runs.list(thread);
    // As a crash leaves it: the checkpoint is saved, and the run's end is not.
    await sql`delete from run_events`.execute(database.sql);
    await sql`update runs set status = 'running', outcome = null, owner = null, epoch = epoch + 1`.execute(
      database.sql,
    );
    athar.worker.serve();
    await client.runs.join(thread, String(run?.run_id));
    expect(await client.threads.get(thread)).toMatchObject({
      status: "interrupted",
      values: { log: ["one"] },
    });
  },
);

test("a failure is raised by the client and traced, and a graph's model and tool calls are steps", async () => {
  const { client, thread, request } = await tempHosting();
  await expect(client.runs.wait(thread, "fails", { input: {} })).rejects.toThrow("RangeError: out of range");
  const [failed] = await client.runs.list(thread);
  expect((await request(`GET /v1/traces/${failed?.run_id}`)).body).toMatchObject({ status: "failed" });

  const [{ data }] = await collect(client.runs.stream(null, "agent", { input: hello }));
  const trace = (await request(`GET /v1/traces/${data.run_id}`)).body;
  expect(trace.steps.map(({ type }) => type)).toEqual(["model", "tool", "model"]);
  expect(trace.cost.state).toBe("unavailable");
});

test("a client cannot reach LangGraph's plumbing or another thread through config", async () => {
  const { client, thread } = await tempHosting();
  const other = (await client.threads.create()).thread_id;
  const configurable = {
    thread_id: other,
    __pregel_checkpointer: null,
    langgraph_auth_user: { identity: "x" },
    kept: 1,
  };
  await client.runs.wait(thread, "steps", { input: {}, config: { configurable } });
  expect((await client.threads.get(thread)).config).toEqual({ configurable: { kept: 1 } });
  expect(await client.threads.getHistory(other)).toEqual([]);
});

test("U+0000 and other awkward text is stored and returned", async () => {
  const { client, thread } = await tempHosting();
  const text = "a\0b\n\ndata: x\r\u2028\ud83d\ude00";
  const events = await collect(
    client.runs.stream(thread, "chat", {
      input: { messages: [{ role: "user", content: text }] },
      metadata: { text },
    }),
  );
  expect(said(events.at(-2).data)[0]).toBe(text);
  expect(said((await client.threads.getState(thread)).values)[0]).toBe(text);
});

test("RemoteGraph streams a run and resumes its interrupts", async () => {
  const { client, thread } = await tempHosting();
  const remote = new RemoteGraph({ graphId: "asks", client });
  const config = { configurable: { thread_id: thread } };
  const asking = (value: string) => ({ name: "GraphInterrupt", interrupts: [{ value }] });
  await expect(remote.invoke(hello, config)).rejects.toMatchObject(asking("first?"));
  expect((await remote.getState(config)).next).toEqual(["ask"]);
  await expect(remote.invoke(new Command({ resume: "a" }), config)).rejects.toMatchObject(asking("second?"));
  const states = await collect(
    await remote.stream(new Command({ resume: "b" }), { ...config, streamMode: "values" }),
  );
  expect(said(states.at(-1))).toEqual(["hello", "First: a", "Second: b"]);
  expect(await collect(remote.getStateHistory(config))).toHaveLength(4);
  expect(Object.keys((await remote.getGraphAsync()).nodes)).toContain("again");
});
