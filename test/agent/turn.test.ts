import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decide, stopSession } from "../../runs/turns.ts";
import { showTrace } from "../../traces/view.ts";
import { TESTER, tempAthar } from "../support/athar.ts";
import { writeProfile } from "../support/home.ts";
import { modelServer } from "../support/model-server.ts";
import { call, calls, fail, PASS, plan, roleOf, sh } from "../support/script.ts";

async function agent(script, config = {}, files = { "notes.md": "The code is 4711.\n" }) {
  const model = await modelServer(script);
  return { model, ...(await tempAthar({ config: { ...model.config, ...config }, files })) };
}

const READ = call("read_file", { path: "notes.md" });

test("a greeting costs one model call of at most 8 KB, and a lookup two", async () => {
  const { model, say } = await agent(["Hello!", READ, "4711 (notes.md:1)"], {
    web: { search: { engine: "brave" } },
  });
  expect(await say("hi")).toMatchObject({
    status: "answered",
    answer: "Hello!",
    cost: { state: "complete" },
  });
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0].bytes).toBeLessThanOrEqual(8000);

  expect((await say("what is the code?")).answer).toBe("4711 (notes.md:1)");
  expect(model.requests.map(roleOf)).toEqual(["executor", "executor", "executor"]);
  expect(model.requests[2].last.text).toContain("4711");
});

test("a task plans, reads, asks, writes and is verified, all in one trace", async () => {
  const write = call("write_file", { path: "out.txt", content: "4711\n" });
  const { model, say, approve, store, workspace, state } = await agent([
    call("make_plan", { goal: "copy the code" }),
    plan("Read notes.md", "Write out.txt"),
    READ,
    write,
    "Done.",
    PASS,
    "Hi again.",
  ]);
  const waiting = await say("copy the code to out.txt");
  expect(waiting.progress).toContainEqual({
    type: "plan",
    plan: { goal: "Do it", steps: ["Read notes.md", "Write out.txt"] },
  });
  expect(waiting).toMatchObject({
    status: "waiting",
    approvals: [{ tool: "write_file", preview: expect.stringContaining("+4711") }],
  });

  const done = await approve(waiting.approvals[0].id);
  expect(done).toMatchObject({ status: "answered", stop_reason: "answer", trace_id: waiting.trace_id });
  expect(readFileSync(join(workspace, "out.txt"), "utf8")).toBe("4711\n");
  const trace = await showTrace(store, done.trace_id);
  expect(trace.steps.map(({ name }) => name).join(" ")).toBe(
    "executor planner executor read_file executor write_file executor verifier",
  );
  expect(trace).toMatchObject({ status: "answered", answer: "Done." });

  // The next turn starts clean: no plan, so no verifier.
  await say("hi");
  expect((await state()).values).toMatchObject({
    plan: null,
    verdict: null,
    turn: { rounds: 1, changed: false },
  });
  expect(model.requests).toHaveLength(7);
});

test("a failed check sends the answer back, a bounded number of times", async () => {
  const { model, say } = await agent(
    ["a", fail("No source."), "b", PASS, "c", fail("x"), "d", fail("y"), "e", fail("z")],
    { verify: "always" },
  );
  expect(await say("one")).toMatchObject({ answer: "b", stop_reason: "answer" });
  expect(model.requests[2].last.text).toContain("No source.");
  expect(await say("two")).toMatchObject({ status: "answered", answer: "e", stop_reason: "unverified" });
});

test("a model with no structured output still answers, as unverified", async () => {
  const { say } = await agent((request) => (roleOf(request) === "executor" ? "Here." : "Sure thing!"), {
    plan: "always",
  });
  expect(await say("do it")).toMatchObject({ answer: "Here.", stop_reason: "unverified" });
});

test("many rounds with no plan bring in the planner", async () => {
  const { model, say } = await agent([...Array(6).fill(READ), plan("Answer"), "4711", PASS]);
  expect((await say("look")).stop_reason).toBe("answer");
  expect(model.requests.map(roleOf).slice(6)).toEqual(["planner", "executor", "verifier"]);
});

test("the round limit stops with what there is, and resume goes on", async () => {
  const { say, resume } = await agent([READ, READ, "It is 4711."], { limits: { rounds: 2 } });
  const stopped = await say("look");
  expect(stopped).toMatchObject({ status: "stopped", stop_reason: "rounds" });
  expect(stopped.answer).toMatch(/limit of 2 rounds[\s\S]*4711/);
  expect(await resume()).toMatchObject({
    status: "answered",
    answer: "It is 4711.",
    trace_id: stopped.trace_id,
  });
});

test("one failing call is not repeated for ever", async () => {
  const { model, say } = await agent(() => call("read_file", { path: "missing.md" }));
  expect(await say("look")).toMatchObject({
    stop_reason: "rounds",
    answer: expect.stringContaining("failed 3 times"),
  });
  expect(model.requests).toHaveLength(3);
});

test("unknown, malformed and ill-typed calls go back to the model as errors, and into the trace", async () => {
  const { model, say, store } = await agent([
    calls(call("teleport"), call("read_file", '{"path": '), call("read_file", { path: 7 })),
    "Sorry.",
  ]);
  const { trace_id } = await say("go");
  expect(model.requests[1].messages.slice(-3).map(({ text }) => text)).toEqual([
    expect.stringContaining('no tool named "teleport"'),
    expect.stringContaining("not a complete JSON object"),
    expect.stringContaining("Wrong arguments"),
  ]);
  expect((await showTrace(store, trace_id)).steps[1]).toMatchObject({
    type: "tool",
    name: "teleport",
    error: expect.any(String),
  });
});

test("a cut-off answer is given as stopped", async () => {
  const { say } = await agent([{ text: "Once upon", finish: "length" }]);
  expect(await say("tell")).toMatchObject({ status: "stopped", stop_reason: "length", answer: "Once upon" });
});

test("a context overflow shrinks the prompt and tries again", async () => {
  const files = { "notes.md": "a long line of words\n".repeat(900) };
  const { model, say } = await agent(
    (request) => {
      if (roleOf(request) === "auxiliary") return { status: 400 };
      if (request.bytes > 15_000)
        return { status: 400, error: "This model's maximum context length is 4096 tokens." };
      return request.last.role === "tool" ? "Read it." : READ;
    },
    {},
    files,
  );
  expect((await say("read")).answer).toBe("Read it.");
  expect(model.requests.at(-1).last.text).toContain("left out");
});

test("a failed turn resumes from its step, with the message only once", async () => {
  const { model, say, resume, state } = await agent([READ, { status: 400, error: "nope" }, "4711"]);
  expect(await say("look")).toMatchObject({
    status: "failed",
    error: { message: expect.stringContaining("nope") },
  });
  expect((await resume()).answer).toBe("4711");
  expect(model.requests).toHaveLength(3);
  expect((await state()).values.messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "ai"]);
});

test("at a spend limit the turn stops, and goes on once it is raised", async () => {
  const { model, say, resume, home } = await agent(
    [{ ...READ, usage: { input: 1000, output: 2000 } }, "4711"],
    { limits: { task_usd: 0.012 } },
  );
  const stopped = await say("look");
  expect(stopped).toMatchObject({
    status: "stopped",
    stop_reason: "budget",
    error: { message: expect.stringContaining("limits.task_usd") },
  });
  writeProfile(home, "default", { config: { ...model.config, limits: { task_usd: 1 } } });
  expect(await resume()).toMatchObject({ answer: "4711", trace_id: stopped.trace_id });
  expect(model.requests).toHaveLength(2);
});

test("a cancel keeps the text that had streamed, and frees the session", async () => {
  const { model, send, say, carry, store, session, state } = await agent([
    { text: "Half an ans", hang: true },
    "Next.",
  ]);
  const run = await send("tell");
  await expect.poll(async () => (await store.events.after(run.id, 0, 9)).length).toBeGreaterThan(0);
  await stopSession(store, session.id, TESTER);
  expect(await carry(run)).toMatchObject({ status: "cancelled", answer: "Half an ans" });
  expect((await state()).next).toEqual([]);
  expect((await showTrace(store, run.turn_id)).status).toBe("cancelled");
  await say("and?");
  expect(model.requests[1].messages.map(({ text }) => text)).toEqual(["tell", "Half an ans", "and?"]);
});

test("an aborted tool leaves every call paired, and says that its outcome is unknown", async () => {
  const { model, say, store, session, carry, workspace } = await agent([
    calls(sh("touch began; sleep 60"), READ),
    "Ok.",
  ]);
  const { approvals } = await say("go");
  const { run } = await decide(store, approvals[0].id, { type: "approve" }, TESTER);
  await expect.poll(() => readFileSync(join(workspace, "began"), "utf8")).toBe("");
  await stopSession(store, session.id, TESTER);
  expect((await carry(run)).status).toBe("cancelled");
  await say("and?");
  expect(model.requests[1].messages.slice(2).map(({ text }) => text)).toEqual([
    expect.stringContaining("Outcome unknown"),
    expect.stringContaining("Not run"),
    "and?",
  ]);
});

test("over twenty turns with tools, plans and checks, each request begins with the whole of the one before", async () => {
  let n = 0;
  const { model, say } = await agent((request) => {
    const role = roleOf(request);
    if (role === "planner") return plan("Read");
    if (role === "verifier") return ++n % 3 ? PASS : fail("Cite it.");
    if (request.last.text.startsWith("plan")) return call("make_plan", { goal: "g" });
    return request.last.text.startsWith("read") || request.last.text.startsWith("Plan") ? READ : "4711";
  });
  for (let turn = 0; turn < 20; turn++) await say(turn % 3 ? `read ${turn}` : `plan ${turn}`);
  const bodies = model.requests.filter((request) => roleOf(request) === "executor").map(({ body }) => body);
  expect(bodies.length).toBeGreaterThan(45);
  for (const [index, body] of bodies.slice(1).entries()) {
    const before = bodies[index];
    expect(JSON.stringify([body.tools, body.messages.slice(0, before.messages.length)])).toBe(
      JSON.stringify([before.tools, before.messages]),
    );
  }
});

test("messages sent at once are answered in order, and none is lost", async () => {
  const { send, carry, state } = await agent(({ last }) => `re ${last.text}`);
  const runs = await Promise.all(["a", "b", "c"].map((text) => send(text)));
  await Promise.all(runs.map(carry));
  const accepted = runs.toSorted((a, b) => a.position - b.position).map((run) => "abc"[runs.indexOf(run)]);
  expect((await state()).values.messages.map(({ content }) => content)).toEqual(
    accepted.flatMap((text) => [text, `re ${text}`]),
  );
});
