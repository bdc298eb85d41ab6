import { HumanMessage } from "@langchain/core/messages";
import { emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import { expect, test, vi } from "vitest";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { flagTrace } from "../../traces/review.ts";
import { Trace } from "../../traces/trace.ts";
import { DAY_MS } from "../../traces/vocabulary.ts";
import { athar } from "../support/cli.ts";
import { tempStore } from "../support/home.ts";
import { charge, freezeClock, type Place, pass, recordTurns, startTurn } from "./support.ts";

async function brokenTurn(place: Place) {
  const { trace } = await startTurn(place, { question: "Why does the \x1b[2Jbuild fail?" });
  const think = async (ms: number, messages: { role: string; name: string; text: string }[], on = trace) => {
    const step = on.step({
      type: "model",
      name: "executor",
      model: "local/qwen3",
      prompt: { system: "s".repeat(500), tools: [], messages },
    });
    pass(ms);
    await charge(
      place.store,
      { traceId: trace.id, stepId: step.id },
      { nanos: 2e7, input_nanos: 1e7, input_tokens: 1200 },
    );
    step.finish({ result: "Let me look.", usage: { input_tokens: 1200, output_tokens: 40 } });
  };
  await think(900, []);
  const shell = trace.step({ type: "tool", name: "shell", arguments: { command: "make" } });
  pass(300);
  shell.finish({ error: "make: not found\x07" });
  void trace.wait();
  pass(120_000);
  void trace.begin({ question: "", graphId: "agent" });
  const delegation = trace.step({ type: "tool", name: "delegate" });
  const worker = new Trace(place.store, place.profile, {
    id: trace.id,
    sessionId: "w",
    parentStepId: delegation.id,
  });
  await think(1200, [{ role: "tool", name: "shell", text: "x".repeat(502) }], worker);
  delegation.finish({ result: "Nothing found." });
  await charge(place.store, { traceId: trace.id, role: "auxiliary", route: "local/tiny" }, { unpriced: 1 });
  await trace.end({ stopReason: "rounds", answer: "make is missing." });
  return trace.id;
}

test("list, show and stats read well, keep partial costs partial and pass on no escape codes", async () => {
  freezeClock(Date.now() - 130_000);
  const place = await tempStore({ config: { alerts: { min_turns: 2 } } });
  await recordTurns(place, 1, { usd: 0.01, at: Date.now() - DAY_MS / 2 });
  const id = await brokenTurn(place);
  const [list, show, step, stats] = await Promise.all(
    [
      ["traces", "list"],
      ["traces", "show"],
      ["traces", "show", id.slice(0, 6), "--step", "2"],
      ["stats"],
    ].map(async (args) => (await athar(place.home, args)).stdout),
  );
  expect(list).toMatch(/stopped: rounds +4 +2\.4 s +≥ \$0\.04 +Why does the/);
  expect(show).toContain("2.4 s (and 2m 00s waiting) · cost at least $0.04 (no price for 1 call)");
  expect(show).toMatch(/2 +shell +██ +300 ms\n +command="make"\n +✗ make: not found/);
  expect(show).toMatch(/4 +↳ executor local\/qwen3 +█{8} +1\.2 s +\$0\.02/);
  expect(show).toContain(`athar traces replay ${id.slice(0, 8)} --from 2`);
  expect(step).toContain('"command": "make"');
  expect(stats).toContain("! Only 50% of the last 24 hours' 2 turns succeeded.");
  expect(stats).toMatch(/shell +1 +100% +- +600 +\$0\.005/);
  expect([list, show, step, stats].join()).not.toMatch(/[^\n\P{Cc}]/u);
});

test("export gives one whole trace to a line, past the end of a page", async () => {
  freezeClock(Date.now());
  const place = await tempStore();
  const ids = await recordTurns(place, 205, { question: "a\nb\u2028c" });
  await recordTurns(place, 1, { stopReason: "error" });
  const { stdout } = await athar(place.home, ["traces", "export", "--status", "answered"]);
  const traces = stdout
    .trimEnd()
    .split(/[\n\u2028]/)
    .map((line) => JSON.parse(line));
  expect(traces.map(({ trace_id }) => trace_id).sort()).toEqual(ids.sort());
  expect(traces[0]).toMatchObject({ question: "a\nb\u2028c", steps: [] });
});

test("prune takes old traces and checkpoints, and keeps messages, spend and what is open or flagged", async () => {
  const now = Date.now();
  freezeClock(now - 40 * DAY_MS);
  const place = await tempStore();
  const { store, profile, home } = place;
  await recordTurns(place, 250, { usd: 0.01 });
  const [old, flagged, waiting] = [await startTurn(place), await startTurn(place), await startTurn(place)];
  await Promise.all([
    old.trace.end({ stopReason: "answer" }),
    flagged.trace.end({ stopReason: "answer" }),
    waiting.trace.wait(),
  ]);
  await flagTrace(store, profile, flagged.trace.id, {});
  const checkpointer = new Checkpointer(store);
  for (const { sessionId } of [old, flagged]) {
    let config: object = { configurable: { thread_id: sessionId } };
    for (const step of [1, 2, 3]) {
      pass(1);
      const checkpoint = {
        ...emptyCheckpoint(),
        channel_values: { messages: [new HumanMessage({ id: "m", content: "kept" })] },
      };
      config = await checkpointer.put(config, checkpoint, { source: "loop", step, parents: {} }, {});
    }
  }
  vi.setSystemTime(now);
  const recent = await recordTurns(place, 1);

  expect((await athar(home, ["traces", "prune", "--json"])).json).toEqual({ traces: 251, sessions: 2 });
  const left = await store.traces.list({}, 10);
  expect(left.map(({ id }) => id).sort()).toEqual([...recent, flagged.trace.id, waiting.trace.id].sort());
  const history = async (thread_id: string) => {
    const states = [];
    for await (const { checkpoint } of checkpointer.list({ configurable: { thread_id } }))
      states.push(checkpoint.channel_values);
    return states;
  };
  expect(await history(old.sessionId)).toMatchObject([{ messages: [{ content: "kept" }] }]);
  expect(await history(flagged.sessionId)).toHaveLength(3);
  expect((await athar(home, ["stats", "--days", "50", "--json"])).json.cost).toEqual({
    usd: 2.5,
    state: "complete",
  });
});

test("an empty home and wrong arguments get a plain answer", async () => {
  const { home } = await tempStore();
  expect((await athar(home, ["traces", "list", "--json"])).json).toEqual([]);
  expect((await athar(home, ["stats", "--json"])).json).toMatchObject({
    turns: 0,
    success_rate: null,
    p95_ms: null,
    alerts: [],
  });
  expect(await athar(home, ["traces", "show", "abc"])).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/^trace not found. For the ids: athar .*traces list/),
  });
  expect((await athar(home, ["stats", "--days", "99999"])).code).toBe(2);
  expect((await athar(home, ["traces", "prune", "--older-than", "1y"])).code).toBe(2);
});
