// Turns a second through one and two gateways on PostgreSQL, with a simulated model. Run `npm run build` first.
// Usage: tsx bench/gateways.ts [seconds for each row]
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Home } from "../store/home.ts";
import { Cluster, createDatabase } from "../test/support/cluster.ts";
import { ScriptedModel } from "../test/support/scripted-model.ts";

const ATHAR = resolve(import.meta.dirname, "../dist/athar.js");
const SECONDS = Number(process.argv[2] ?? 20);
const WARM_UP_SECONDS = 10;

/** The first leaves the processors idle, so it shows the latency that Athar adds. The second asks for all there is. */
const LOADS = [
  { users: 16, modelMs: 1000 },
  { users: 256, modelMs: 1000 },
];

interface Gateway {
  child: ChildProcess;
  url: string;
}

async function startGateway({ env }: Home): Promise<Gateway> {
  const child = spawn(process.execPath, [ATHAR, "serve", "--port", "0"], { env, stdio: ["ignore", "ignore", "pipe"] });
  const lines = createInterface(child.stderr);
  const [first] = await once(lines, "line");
  const url = /http:\/\/[\d.:]+/.exec(first)?.[0];
  if (!url) throw new Error(first);
  lines.on("line", (line) => line.includes("dashboard") || console.error(line));
  return { child, url };
}

/** CPU time so far of these processes and of their children that are still running. */
function cpuMs(pids: (number | undefined)[]): number {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,time="], { encoding: "utf8" });
  const rows = table.trim().split("\n").map((row) => row.trim().split(/\s+/));
  const ours = rows.filter(([pid, parent]) => pids.includes(Number(pid)) || pids.includes(Number(parent)));
  const seconds = (time = ""): number => time.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  return 1000 * ours.reduce((total, [, , time]) => total + seconds(time), 0);
}

/** One user: a turn at a time on a thread of their own. Gives the time that each took and when it ended. */
async function converse(url: string, key: string, until: number): Promise<{ ms: number; ended: number }[]> {
  async function post(path: string, body: object): Promise<{ thread_id: string; messages?: { content: string }[] }> {
    const headers = { "x-api-key": key, "content-type": "application/json" };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json() as never;
  }
  await sleep(Math.random() * 1000);
  const { thread_id } = await post("/threads", {});
  const turns = [];
  for (let began = performance.now(); began < until; began = performance.now()) {
    const input = { messages: [{ role: "user", content: "hi" }] };
    const state = await post(`/threads/${thread_id}/runs/wait`, { assistant_id: "agent", input });
    if (state.messages?.at(-1)?.content !== "Hello.") throw new Error(JSON.stringify(state).slice(0, 500));
    turns.push({ ms: performance.now() - began, ended: performance.now() });
  }
  return turns;
}

async function measure(cluster: Cluster, count: number, { users, modelMs }: (typeof LOADS)[number]): Promise<object> {
  const model = await ScriptedModel.start(() => sleep(modelMs, "Hello."));
  const ATHAR_HOME = mkdtempSync(join(tmpdir(), "athar-bench-"));
  const home = new Home({ ATHAR_HOME, ATHAR_DATABASE_URL: createDatabase(cluster.url) });
  home.createProfile("default");
  const config = { ...model.config, limits: { day_usd: 1000 } };
  writeFileSync(join(home.profileFolder("default"), "config.yaml"), JSON.stringify(config));
  const gateways: Gateway[] = [];
  try {
    const made = execFileSync(process.execPath, [ATHAR, "keys", "create", "--json"], { env: home.env });
    const { key } = JSON.parse(made.toString());
    while (gateways.length < count) gateways.push(await startGateway(home));
    const from = performance.now() + WARM_UP_SECONDS * 1000;
    const until = from + SECONDS * 1000;
    const cpuAt = async (time: number): Promise<[number, number]> => {
      await sleep(time - performance.now());
      return [cpuMs(gateways.map(({ child }) => child.pid)), cpuMs([cluster.pid])];
    };
    const talks = Array.from({ length: users }, (_, user) => converse(gateways[user % count]?.url ?? "", key, until));
    const [before, after, ...turns] = await Promise.all([cpuAt(from), cpuAt(until), ...talks]);
    const times = turns.flat().flatMap(({ ms, ended }) => (ended >= from && ended < until ? [ms] : []));
    times.sort((a, b) => a - b);
    const percentile = (share: number): number => Math.round(times[Math.floor(times.length * share)] ?? 0);
    return {
      gateways: count,
      users,
      "model ms": modelMs,
      "turns/s": Number((times.length / SECONDS).toFixed(1)),
      "p50 ms": percentile(0.5),
      "p95 ms": percentile(0.95),
      "gateway CPU ms/turn": Math.round((after[0] - before[0]) / times.length),
      "database CPU ms/turn": Math.round((after[1] - before[1]) / times.length),
    };
  } finally {
    await Promise.all(gateways.map(({ child }) => child.kill("SIGKILL") && once(child, "close")));
    await model.close();
    rmSync(ATHAR_HOME, { recursive: true });
  }
}

console.log(`${availableParallelism()} cores, Node ${process.version}, load before the run ${loadavg()[0]?.toFixed(1)}`);
const cluster = await Cluster.create({ durable: true });
try {
  const rows = [];
  for (const load of LOADS) for (const count of [1, 2]) rows.push(await measure(cluster, count, load));
  console.table(rows);
} finally {
  await cluster.remove();
}
