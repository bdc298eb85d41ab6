import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DeltaValue, MessagesDeltaValue, MessagesValue, messagesDeltaReducer } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import { openSqlite } from "../store/sqlite/open.ts";
import { Store } from "../store/store.ts";
import { runningLease } from "../test/support/lease.ts";
import { fiveNodeTurn, inputWorth } from "./checkpoints-graph.ts";

export interface Row {
  work: string;
  peer: string;
  ours: number;
  theirs: number;
  unit: string;
  /** Theirs over ours. */
  ratio: number;
  target: number;
}

interface Contender {
  /** Starts a thread that holds `turns` turns, and returns what runs one more. */
  thread(turns: number): Promise<() => Promise<void>>;
  /** Drops the connection and all that is cached with it. */
  reopen(): Promise<void>;
  close(): Promise<void>;
}

/** The peer writes a snapshot once in this many turns, so a sample spans them all. */
const CYCLE = 25;
const CPU_TARGETS = new Map([
  [1, 1.2],
  [50, 3],
  [200, 8],
  [1000, 25],
]);

/** As shipped: fsync on every commit, a lease checked on every write, and the search index kept. */
async function athar(file: string): Promise<Contender> {
  const turn = fiveNodeTurn(MessagesValue);
  let store = new Store(await openSqlite(file), "default");
  return {
    async thread(turns) {
      const { id } = await store.sessions.create({ origin: "cli" });
      const lease = await runningLease(store, id);
      if (turns > 0) await turn(id, new Checkpointer(store, lease), inputWorth(turns));
      return () => turn(id, new Checkpointer(store, lease));
    },
    async reopen() {
      await store.database.close();
      store = new Store(await openSqlite(file), "default");
    },
    close: () => store.database.close(),
  };
}

/** With its defaults, which skip the fsync. A thread starts from a snapshot, the cheapest state for it to load. */
async function deltaSaver(file: string): Promise<Contender> {
  const snapshotting = new DeltaValue(MessagesDeltaValue.valueSchema, {
    inputSchema: MessagesDeltaValue.inputSchema,
    reducer: messagesDeltaReducer,
    snapshotFrequency: 4,
  });
  const [turn, seed] = [MessagesDeltaValue, snapshotting].map((channel) => fiveNodeTurn(channel as never));
  let saver = SqliteSaver.fromConnString(file);
  return {
    async thread(turns) {
      const id = randomUUID();
      if (turns > 0) await seed?.(id, saver, inputWorth(turns));
      return async () => turn?.(id, saver);
    },
    async reopen() {
      saver.db.close();
      saver = SqliteSaver.fromConnString(file);
      await saver.getTuple({ configurable: { thread_id: "set up the tables" } });
    },
    close: async () => void saver.db.close(),
  };
}

async function cpuMs(work: () => Promise<void>): Promise<number> {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** The mean over one cycle, centred on `history` turns. A history too short for that gets a thread for each turn. */
async function cpuPerTurn(contender: Contender, history: number, cold: boolean): Promise<number> {
  const shared = history > CYCLE ? await contender.thread(history - Math.floor(CYCLE / 2)) : undefined;
  let total = 0;
  for (let count = 0; count < CYCLE; count++) {
    const turn = shared ?? (await contender.thread(history));
    if (cold) await contender.reopen();
    total += await cpuMs(turn);
  }
  return total / CYCLE;
}

async function megabytesAfter(turns: number, open: typeof athar, file: string): Promise<number> {
  const contender = await open(file);
  const turn = await contender.thread(0);
  for (let count = 0; count < turns; count++) await turn();
  await contender.close();
  return statSync(file).size / 1e6;
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

function row(work: string, unit: string, target: number, ours: number, theirs: number): Row {
  return { work, peer: "SqliteSaver, delta channel", ours, theirs, unit, ratio: theirs / ours, target };
}

/** Athar's checkpointer and its peer take turns at each piece of work; a CPU figure is the median of `rounds`. */
export async function measureCheckpoints(rounds = 5): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "athar-bench-"));
  const newFile = (): string => join(folder, `${randomUUID()}.db`);
  const [ours, theirs] = [await athar(newFile()), await deltaSaver(newFile())];

  async function compareCpu(history: number, target: number, cold = false): Promise<Row> {
    const samples = { ours: [] as number[], theirs: [] as number[] };
    for (let round = 0; round < rounds; round++) {
      samples.ours.push(await cpuPerTurn(ours, history, cold));
      samples.theirs.push(await cpuPerTurn(theirs, history, cold));
    }
    const work = `CPU for a turn after ${history}${cold ? ", cold cache" : ""}`;
    return row(work, "ms", target, median(samples.ours), median(samples.theirs));
  }

  try {
    // This goes first because it also warms the compiler for both.
    const ourSize = await megabytesAfter(200, athar, newFile());
    const size = row(
      "Database size at 200 turns",
      "MB",
      3,
      ourSize,
      await megabytesAfter(200, deltaSaver, newFile()),
    );
    const rows: Row[] = [];
    for (const [history, target] of CPU_TARGETS) rows.push(await compareCpu(history, target));
    return [...rows, await compareCpu(200, 4, true), size];
  } finally {
    await Promise.all([ours.close(), theirs.close()]);
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const rows = await measureCheckpoints(Number(process.argv[2] ?? 5));
  const rounded = rows.map(({ work, ours, theirs, unit, ratio, target }) => ({
    work,
    ours: `${ours.toFixed(1)} ${unit}`,
    theirs: `${theirs.toFixed(1)} ${unit}`,
    ratio: Number(ratio.toFixed(1)),
    target,
  }));
  console.table(rounded);
}
