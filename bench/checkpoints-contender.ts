import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { DeltaValue, MessagesDeltaValue, MessagesValue, messagesDeltaReducer } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import { openSqlite } from "../store/sqlite/open.ts";
import { Store } from "../store/store.ts";
import { runningLease } from "../test/support/lease.ts";
import { fiveNodeTurn, inputWorth } from "./checkpoints-graph.ts";

// One side of the comparison, in a process of its own so that it pays for its own garbage and no other.

export interface Job {
  measure: "warm" | "cold" | "size";
  turns: number;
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

const [side, folder = "."] = process.argv.slice(2);
const open = side === "ours" ? athar : deltaSaver;
const newFile = (): string => join(folder, `${randomUUID()}.db`);
const contender = open(newFile());

process.on("message", async ({ measure, turns }: Job) => {
  const figure =
    measure === "size"
      ? megabytesAfter(turns, open, newFile())
      : cpuPerTurn(await contender, turns, measure === "cold");
  process.send?.(await figure);
});
