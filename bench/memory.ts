import type { Client } from "@langchain/langgraph-sdk";
import { elapsedMs, share } from "./measure.ts";
import { ASK, giveModel } from "./model.ts";
import { figure, markdownTable, progress } from "./report.ts";
import { Sandbox } from "./sandbox.ts";
import { newUser } from "./server.ts";

const USERS = 32;
const READINGS = 10;
const TURNS_IN_THREAD = 5;

async function drain(events: AsyncIterable<{ event: string }>): Promise<void> {
  for await (const { event } of events) if (event === "error") throw new Error("A run failed.");
}

/** A thread of five runs, waited and streamed. One thread in five is the agent's, and the rest a project graph's. */
async function converse(user: Client, index: number): Promise<void> {
  const graph = index % 5 === 0 ? "agent" : "turn";
  const { thread_id } = await user.threads.create();
  for (let turn = 0; turn < TURNS_IN_THREAD; turn++) {
    const input = { messages: [{ role: "user", content: turn === 0 ? ASK.lookUp : `Turn ${turn}.` }] };
    await (turn === 1
      ? drain(user.runs.stream(thread_id, graph, { input, streamMode: ["updates", "messages-tuple"] }))
      : user.runs.wait(thread_id, graph, { input }));
  }
}

export function measureMemory(runs = 50_000): Promise<string> {
  return Sandbox.use(async (sandbox) => {
    await giveModel(sandbox);
    const server = await sandbox.serve(sandbox.project());
    const users = Array.from({ length: USERS }, () => newUser(server));
    const batch = runs / READINGS;
    const rows: string[][] = [];
    for (let done = batch; done <= runs; done += batch) {
      const ms = await elapsedMs(() => share(users, batch / TURNS_IN_THREAD, converse));
      const { heapMb, rssMb } = await server.memory();
      rows.push([done, heapMb, rssMb, (1000 * batch) / ms].map((value) => figure(value)));
      progress(rows.at(-1)?.join("  ") ?? "");
    }
    return markdownTable(["Runs", "Heap, MB", "Process, MB", "Runs a second"], rows);
  });
}
