import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { pathOfTrace } from "../../runs/path.ts";
import { replayTrace } from "../../runs/replay.ts";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { pruneBefore } from "../../traces/prune.ts";
import { flagTrace } from "../../traces/review.ts";
import { TESTER, tempAthar } from "../support/athar.ts";
import { modelServer } from "../support/model-server.ts";

test("a session still in use loses its old checkpoints, and the turns that stay can be replayed", async () => {
  const model = await modelServer(["One.", "Two.", "Three.", "Four.", "Again.", "Again.", "Five."]);
  const { say, carry, store, session, athar, state } = await tempAthar({ config: model.config });
  async function checkpoints() {
    let count = 0;
    for await (const _ of new Checkpointer(store).list({ configurable: { thread_id: session.id } })) count++;
    return count;
  }
  await say("1");
  const perTurn = await checkpoints();
  const flagged = await say("2");
  await flagTrace(store, athar.profile("default"), flagged.trace_id, {});
  await say("3");
  await sleep(5);
  const time = Date.now();
  const recent = await say("4");

  expect(await pruneBefore(store, time)).toEqual({ traces: 2, sessions: 1 });
  expect(await checkpoints()).toBe(2 * perTurn);
  expect(await pruneBefore(store, time)).toEqual({ traces: 0, sessions: 0 });
  for (const { trace_id } of [flagged, recent]) {
    expect((await pathOfTrace(store, trace_id)).join(" ")).toBe(
      "__start__ planner executor verifier __end__",
    );
    expect((await carry((await replayTrace(store, trace_id, { from: 1 }, TESTER)).run)).answer).toBe(
      "Again.",
    );
  }
  await say("5");
  expect((await state()).values.messages).toHaveLength(10);
});
