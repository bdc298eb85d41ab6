// CPU time of recording a turn, and of each read over 100,000 traces. Run: npx tsx bench/traces.ts
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { Home } from "../store/home.ts";
import { Profiles } from "../store/profile.ts";
import { Store } from "../store/store.ts";
import { redactorFor } from "../traces/redact.ts";
import { reviewQueue } from "../traces/review.ts";
import { statsOf } from "../traces/stats.ts";
import { Trace } from "../traces/trace.ts";
import { listTraces } from "../traces/view.ts";
import { DAY_MS } from "../traces/vocabulary.ts";

const TRACES = 100_000;
const PAGE =
  "The server reads its options: a port, a host and a logger (see https://example.org/docs?page=2).\n";

const home = new Home({ ATHAR_HOME: mkdtempSync(join(tmpdir(), "athar-bench-")) });
const database = await home.openDatabase();
const store = new Store(database, "default");
const profile = new Profiles(home).get("default");
const { id: sessionId } = await store.sessions.create({ origin: "cli" });

async function measure(name: string, work: () => unknown, runs = 5): Promise<void> {
  const times: number[] = [];
  for (let run = 0; run < runs; run++) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    times.push((user + system) / 1000);
  }
  console.log(
    `${name.padEnd(44)}${times
      .sort((a, b) => a - b)
      [runs >> 1]?.toFixed(1)
      .padStart(7)} ms`,
  );
}

function recordTurn(): Promise<void> {
  const trace = new Trace(store, profile, { id: randomUUID(), sessionId });
  void trace.begin({ question: "Which options does the server take?", graphId: "agent" });
  trace.step({ type: "model", name: "executor", model: "a/b" }).finish();
  trace
    .step({ type: "tool", name: "read_file", arguments: { path: "a.md" } })
    .finish({ result: PAGE.repeat(40) });
  trace.step({ type: "model", name: "executor", model: "a/b" }).finish({ result: PAGE });
  return trace.end({ stopReason: "answer", answer: PAGE });
}

// Spread over six days, so that every trace is in the default period and in the alerts' too.
const start = sql.raw(`(${Date.now() - 6 * DAY_MS} + i * ${Math.floor((6 * DAY_MS) / TRACES)})`);
await sql`
  with recursive numbers (i) as (select 1 union all select i + 1 from numbers where i < ${TRACES})
  insert into traces (profile, id, session_id, graph_id, day, outcome, started_at, active_at, waited_ms,
    duration_ms, step_count, tools, keywords, question, answer)
  select 'default', lower(hex(randomblob(18))), ${sessionId}, 'agent', date(${start} / 1000, 'unixepoch'),
    iif(i % 10, 'answer', 'error'), ${start}, ${start}, 0, abs(random() % 20000), 0, ' read_file shell ',
    ${PAGE}, ${PAGE}, ${PAGE.repeat(5)}
  from numbers`.execute(store.sql);

const megabyte = PAGE.repeat(1e6 / PAGE.length);
await measure("record a turn of three steps", recordTurn, 301);
await measure("redact 1 MB", () => redactorFor(profile).text(megabyte));
await measure("stats, with alerts", () => statsOf(store, 7, profile.config.alerts));
await measure("list 50", () => listTraces(store, {}, 50));
await measure("search that finds nothing", () => listTraces(store, { search: "nowhere found" }, 50));
await measure("filter by a tool that was never called", () => listTraces(store, { tool: "recall" }, 50));
await measure("filter by a status that none has", () => listTraces(store, { status: "waiting" }, 50));
await measure("five at random", () => reviewQueue(store, "random", 5));
await measure("the flagged queue", () => reviewQueue(store, "flagged", 50));

await database.close();
rmSync(home.path, { recursive: true });
