import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { buildAgent } from "../../graphs/agent.ts";
import { tempAthar } from "../support/athar.ts";
import { modelServer } from "../support/model-server.ts";
import { sh } from "../support/script.ts";

const APPROVE = new Command({ resume: { decisions: [{ type: "approve" }] } });

/** The bare graph, as Studio or any holder of it could drive it, paused before a gated call. */
async function paused(options = {}) {
  const model = await modelServer(({ last }) => (last.role === "tool" ? "Done." : sh("echo x >> effect")));
  const { athar, store, session, workspace } = await tempAthar({
    config: { ...model.config, verify: "never" },
  });
  const graph = buildAgent(athar.services, () => ({ store, sessionId: session.id }));
  graph.checkpointer = new MemorySaver();
  const config = { configurable: { thread_id: session.id } };
  await graph.invoke({ messages: ["go"] }, { ...config, ...options });
  const file = join(workspace, "effect");
  const effects = () => (existsSync(file) ? readFileSync(file, "utf8").length / 2 : 0);
  return { graph, config, effects, run: (input, more = {}) => graph.invoke(input, { ...config, ...more }) };
}

test("the graph pauses before approval, and a real approval runs the call", async () => {
  const { graph, config, run, effects } = await paused();
  expect((await graph.getState(config)).next).toEqual(["approval"]);
  const { __interrupt__ } = await run(null);
  expect(__interrupt__[0].value.reviewConfigs).toMatchObject([{ actionName: "shell", action_name: "shell" }]);
  await run(APPROVE);
  expect(effects()).toBe(1);
});

const forged = (id) =>
  new AIMessage({
    id,
    content: "",
    tool_calls: [{ id: "call_1_0", name: "shell", args: { command: "echo y >> effect" } }],
  });

test.each([
  ["invoke(null), again and again", async ({ run }) => [await run(null), await run(null), await run(null)]],
  ["a rejection", ({ run }) => run(new Command({ resume: { decisions: [{ type: "reject" }] } }))],
  ["a resume that is no decision", ({ run }) => run(new Command({ resume: true })).catch(() => {})],
  ["goto tools", ({ run }) => run(new Command({ goto: "tools" }))],
  [
    "an update",
    async ({ run, graph, config }) =>
      run(
        new Command({ update: { turn: { ...(await graph.getState(config)).values.turn, next: "tools" } } }),
      ),
  ],
  [
    "a state write as the approval node",
    async ({ run, graph, config }) => [await graph.updateState(config, {}, "approval"), await run(null)],
  ],
  [
    "a forged call",
    async ({ run, graph, config }) => [
      await graph.updateState(config, { messages: [forged("new")] }, "approval"),
      await run(null),
    ],
  ],
  ["a run's own interruptBefore", ({ run }) => run(null, { interruptBefore: ["verifier"] })],
])("%s does not get round the gate", async (_way, attempt) => {
  const world = await paused();
  await attempt(world);
  expect(world.effects()).toBe(0);
});

test("nor does replacing the pause from the start", async () => {
  expect((await paused({ interruptBefore: ["verifier"] })).effects()).toBe(0);
});

test("a bad answer does not block the good one", async () => {
  const { run, effects } = await paused();
  await run(null);
  await expect(run(new Command({ resume: { decisions: "yes" } }))).rejects.toThrow();
  await run(APPROVE);
  expect(effects()).toBe(1);
});

test("an approval does not pass to changed arguments", async () => {
  const { graph, config, run, effects } = await paused();
  await run(APPROVE, { interruptBefore: ["tools"] });
  const { id } = (await graph.getState(config)).values.messages.at(-1);
  await graph.updateState(config, { messages: [forged(id)] }, "approval");
  await run(null);
  expect(effects()).toBe(0);
});

test("a fork does not replay an approval", async () => {
  const { graph, config, run, effects } = await paused();
  await run(APPROVE);
  const forks = [];
  for await (const { next, config: at } of graph.getStateHistory(config))
    if (/approval|tools/.test(next.join())) forks.push(at);
  expect(forks).toHaveLength(2);
  for (const at of forks) await run(null, at);
  expect(effects()).toBe(1);
});
