import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { openCalls } from "../../nodes/messages.ts";
import { stopSession } from "../../runs/turns.ts";
import { TESTER, tempAthar } from "../support/athar.ts";
import { modelServer } from "../support/model-server.ts";
import { NOTHING } from "./invariants.ts";
import { respond, TASKS } from "./model.ts";

const LEFT_BEHIND = {
  ...NOTHING,
  // A run that is stopped in the queue never began its turn.
  "a turn with no trace": "select id from runs where epoch > 0 and turn_id not in (select id from traces)",
  "a trace with no answer":
    "select question, outcome from traces where outcome not in ('answer', 'cancelled')",
};

test.each(Object.keys(TASKS))(
  "a %s task that is stopped at any moment leaves its session at rest",
  async (kind) => {
    const model = await modelServer(respond);
    const { store, session, workspace, send, say, state } = await tempAthar({ config: model.config });
    await store.trust.add(workspace);
    writeFileSync(join(workspace, "notes.txt"), "END\n");
    const found = async (query: string) => (await sql.raw(query).execute(store.sql)).rows;

    // Later and later, until the stop comes too late.
    for (let ticks = 0, stopped = true; stopped; ticks += 1 + Math.floor(ticks / 4)) {
      const { id } = await send(`task t${ticks} ${kind} notes.txt`);
      for (let passed = 0; passed < ticks; passed++) await tick();
      const { outcome } = await store.runs.get(id);
      stopped = (await stopSession(store, session.id, TESTER)) && !outcome?.paused;
      await expect.poll(() => store.runs.unfinished(session.id), { interval: 5 }).toEqual([]);
      for (const [what, query] of Object.entries(LEFT_BEHIND)) expect(await found(query), what).toEqual([]);
      const { next, values } = await state();
      expect([next, openCalls(values.messages ?? [])?.calls]).toEqual([[], undefined]);
    }
    const marks = readFileSync(join(workspace, "notes.txt"), "utf8").split("\n");
    expect(marks).toEqual([...new Set(marks)]);
    expect((await say("task last chat -")).answer).toContain("Done last");
  },
);
