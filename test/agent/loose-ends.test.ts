import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { admitAgentRun } from "../../runs/admit.ts";
import { cancelRun } from "../../runs/cancel.ts";
import { sendMessage, stopSession } from "../../runs/turns.ts";
import { waitForRun } from "../../runs/wait.ts";
import { TESTER, tempAthar } from "../support/athar.ts";
import { modelServer } from "../support/model-server.ts";
import { call, calls, roleOf, sh } from "../support/script.ts";

// Turns that end in some other way than by answering must leave nothing behind.

async function agent(script) {
  const model = await modelServer(script);
  const world = await tempAthar({ config: { ...model.config, verify: "never" } });
  const { store, session } = world;
  return {
    model,
    ...world,
    has: (file) => existsSync(join(world.workspace, file)),
    outcomeOf: async ({ turn_id, trace_id = turn_id }) => (await store.traces.resolve(trace_id)).outcome,
    admit: (request, more = {}) =>
      admitAgentRun(store, {
        sessionId: session.id,
        sender: { surface: "http", by: "key" },
        request,
        ...more,
      }),
    /** What a sweep does to a silent worker's run, with `change` for what happened meanwhile. */
    takeOver: ({ id }, change = "owner = null", inside = store) =>
      sql`update runs set status = 'running', epoch = epoch + 1, ${sql.raw(change)} where id = ${id}`
        .execute(inside.sql)
        .then(() => inside.runs.announce({ id, root_id: session.id })),
  };
}

/** The first attempt notices that it has lost its run only at its next heartbeat, so a test ends it sooner. */
function wake({ athar }) {
  for (const { attempt } of athar.worker.attempts.values()) void attempt.checkStanding();
}

test("a turn cancelled before its first checkpoint keeps its message, and both it and the turn it superseded are traced", async () => {
  const { say, store, session, takeOver, carry, outcomeOf, state } = await agent([sh("touch a")]);
  const waiting = await say("first");
  const run = await store.transaction(async (inside) => {
    const run = await sendMessage(inside, session.id, { text: "second" }, TESTER);
    await takeOver(run, "owner = null, cancel = 'interrupt'", inside);
    return run;
  });
  expect((await carry(run)).status).toBe("cancelled");
  expect((await state()).values.messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "human"]);
  expect([await outcomeOf(waiting), await outcomeOf(run)]).toEqual(["cancelled", "cancelled"]);
});

test("a cancel that comes just as the turn pauses ends its trace and its pause", async () => {
  const { send, carry, store, model, outcomeOf, state } = await agent([{ ...sh("touch a"), hang: true }]);
  const run = await send("go");
  await model.received();
  await sql`update runs set cancel = 'interrupt'`.execute(store.sql);
  model.release();
  expect(await carry(run)).toMatchObject({ status: "cancelled", approvals: [] });
  expect((await state()).next).toEqual([]);
  expect(await outcomeOf(run)).toBe("cancelled");
});

test("a fork ends the trace of the request that it supersedes", async () => {
  const { say, state, admit, carry, outcomeOf } = await agent(["Hi.", sh("touch a"), "Again."]);
  await say("hi");
  const { checkpoint_id } = (await state()).config.configurable;
  const waiting = await say("go");
  await carry(await admit({ checkpoint_id, input: { messages: ["other"] } }));
  expect(await outcomeOf(waiting)).toBe("cancelled");
});

test("a client's breakpoint leaves the trace waiting, not running", async () => {
  const { admit, store, outcomeOf } = await agent([call("list_files")]);
  const run = await admit({ input: { messages: ["go"] }, interrupt_before: ["tools"] });
  await waitForRun(store, run.id);
  expect(await outcomeOf(run)).toBe("waiting");
});

test("an approval ends with its turn, so a later fork cannot run the call", async () => {
  const { say, approve, store, session, state, admit, carry, has } = await agent(({ last }) =>
    last.text === "go" ? calls(sh("touch a"), sh("touch b")) : "Fine.",
  );
  const { approvals } = await say("go");
  const { checkpoint_id } = (await state()).config.configurable;
  await approve(approvals[0].id);
  await stopSession(store, session.id, TESTER);
  await say("never mind");
  await carry(await admit({ checkpoint_id }));
  expect(has("a")).toBe(false);
});

test("config.yaml broken in the middle of a turn fails its trace, and the turn goes on once it is mended", async () => {
  const { send, carry, model, home, outcomeOf, resume } = await agent([{ text: "Hi.", hang: true }]);
  const file = join(home.profileFolder("default"), "config.yaml");
  const run = await send("hi");
  await model.received();
  writeFileSync(file, "modle: x");
  model.release();
  expect((await carry(run)).error.message).toContain('Did you mean "model"');
  expect(await outcomeOf(run)).toBe("error");
  writeFileSync(file, JSON.stringify(model.config));
  expect((await resume()).answer).toBe("Hi.");
});

test("a run that keeps killing its process is given up, traced as failed, and can be resumed", async () => {
  const world = await agent([{ hang: true }, "Hi."]);
  const run = await world.send("hi");
  await world.model.received();
  await world.takeOver(run, "owner = null, attempts = 10");
  wake(world);
  expect((await world.carry(run)).error.message).toContain("died 10 times");
  expect(await world.outcomeOf(run)).toBe("error");
  expect((await world.resume()).answer).toBe("Hi.");
});

test.each([
  ["a call", sh("touch a")],
  ["a failure", { drop: true }],
])("a worker that gets %s after its run was finished elsewhere changes nothing", async (_, reply) => {
  const { send, model, store, athar, takeOver, outcomeOf } = await agent([{ ...reply, hang: true }]);
  const run = await send("go");
  await model.received();
  const [{ done }] = athar.worker.attempts.values();
  await takeOver(run, "outcome = '{}'");
  await sql`update runs set status = 'success'`.execute(store.sql);
  model.release();
  await done;
  expect(await store.calls.waiting()).toEqual([]);
  expect(await outcomeOf(run)).toBe("running");
});

const delegating = (background, work) => (request) => {
  if (roleOf(request) === "worker") return work(request);
  if (request.last.text === "research") return call("delegate", { tasks: ["a"], background });
  return request.last.text.includes("<report") ? "Synthesis." : "Fine.";
};

test("a turn cancelled after its process died stops the workers that it waited for", async () => {
  const world = await agent(delegating(false, () => ({ hang: true })));
  const { send, model, store, session, takeOver } = world;
  const run = await send("research");
  await model.received(2);
  await takeOver(run, "owner = 'elsewhere'");
  const { done } = world.athar.worker.attempts.get(run.id);
  wake(world);
  await done;
  await cancelRun(store, run.id);
  await takeOver(run);
  await waitForRun(store, run.id);
  expect((await store.runs.unfinished(session.id)).filter(({ cancel }) => !cancel)).toEqual([]);
});

test("a message that interrupts the thread does not cancel a synthesis that waits its turn", async () => {
  const { model, send, admit, store, session, carry } = await agent((request) =>
    request.last.text === "slow" ? { hang: true } : delegating(true, () => slow.promise)(request),
  );
  const slow = { promise: model.received(4).then(() => "Found.") };
  const first = await send("research");
  await waitForRun(store, first.id);
  await send("slow");
  await expect.poll(async () => (await store.runs.ofTurn(first.turn_id)).length).toBe(3);
  await carry(await admit({ input: { messages: ["now"] } }, { strategy: "interrupt" }));
  expect((await store.messages.list(session.id)).map(({ text }) => text)).toContain("Synthesis.");
});

test("a model that answers every synthesis by delegating again is stopped", async () => {
  const { say, model } = await agent((request) => {
    if (roleOf(request) === "worker") return "Found.";
    if (model.requests.length > 200) return "For ever.";
    if (request.last.role === "tool") return request.last.text;
    return call("delegate", { tasks: [..."abcdefgh"], background: true });
  });
  expect((await say("research")).answer).toContain("the most for one task");
});

test("a worker's long history is compacted", async () => {
  const model = await modelServer((request) => {
    if (roleOf(request) === "auxiliary") return "A summary.";
    return delegating(false, ({ messages }) =>
      messages[0].text.includes("A summary.") ? "Found." : call("read_file", { path: "long.txt" }),
    )(request);
  });
  const { config } = model;
  config.models["local/test"].context_tokens = 8000;
  const { say } = await tempAthar({ config, files: { "long.txt": "many words here\n".repeat(300) } });
  await say("research");
  expect(model.requests.at(-1).last.text).toContain("Found.");
});

test("a turn that was stopped from another process, and has not heard yet, starts no workers", async () => {
  const { send, carry, model, store, session } = await agent((request) => {
    const reply = delegating(true, () => "Found.")(request);
    return request.last.text === "research" ? { ...reply, hang: true } : reply;
  });
  const run = await send("research");
  await model.received();
  await sql`update runs set cancel = 'interrupt'`.execute(store.sql);
  model.release();
  await carry(run);
  expect(await store.sessions.workersOf(session.id)).toEqual([]);
});
