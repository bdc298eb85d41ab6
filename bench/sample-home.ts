// Fills a new home with two weeks of sample turns: the real agent, a scripted model and a clock that is moved on.
//   npx tsx bench/sample-home.ts FOLDER
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { followTurn } from "../runs/follow-turn.ts";
import { decide, sendMessage } from "../runs/turns.ts";
import { Athar } from "../sessions/athar.ts";
import { finalize } from "../sessions/finalization/end.ts";
import { attachSurface } from "../sessions/surfaces.ts";
import { Home } from "../store/home.ts";
import type { Run } from "../store/run.ts";
import { ScriptedModel, type ScriptedReply } from "../test/support/scripted-model.ts";
import { flagTrace } from "../traces/review.ts";
import { DAY_MS } from "../traces/vocabulary.ts";
import { BILL, BILL_WITHOUT_SEARCH, EVERYDAY, FAILING, FILES, GATED, type Task } from "./sample-tasks.ts";

const TURNS_BY_DAY = [14, 17, 19, 16, 20, 9, 8, 18, 21, 19, 23, 12, 10, 26];
const SENDER = { surface: "cli", by: "sample" };

if (!process.argv[2]) throw new Error("Name a folder that does not exist yet.");
const folder = resolve(process.argv[2]);
mkdirSync(folder);
const workspace = join(folder, "office");
for (const [path, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(workspace, path)), { recursive: true });
  writeFileSync(join(workspace, path), text);
}

let seed = 7;
function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const pick = <T>(items: T[]): T => items[Math.floor(random() * items.length)] as T;

const realNow = Date.now;
let shift = 0;
Date.now = () => realNow() + shift;

let replies: ScriptedReply[] = [];
const model = await ScriptedModel.start(() => {
  shift += Math.round(350 + random() * 500);
  return replies.shift() ?? "There is nothing more to add.";
});

let searchIsDown = false;
const engine = createServer((_request, response) => {
  shift += Math.round(400 + random() * 500);
  const result = {
    title: "Egress prices",
    url: "https://example.com/prices",
    content: "From $0.05 to $0.12 a GB.",
  };
  response.writeHead(searchIsDown ? 503 : 200).end(JSON.stringify({ results: [result] }));
}).listen(0, "127.0.0.1");
await once(engine, "listening");

const home = new Home({ PATH: process.env.PATH, ATHAR_HOME: join(folder, "home") });
home.createProfile("default");
const config = {
  model: "sample/large",
  roles: { planner: "sample/small", verifier: "sample/small" },
  providers: { sample: model.config.providers.local },
  models: {
    "sample/large": { context_tokens: 128_000, price: { input: 3, output: 15 } },
    "sample/small": { context_tokens: 128_000, price: { input: 1, output: 4 } },
  },
  web: { search: { engine: "searxng", url: `http://127.0.0.1:${(engine.address() as AddressInfo).port}` } },
  tool_fees: { web_search: 0.005 },
  gateway: { workspace },
};
const configFile = join(home.profileFolder("default"), "config.yaml");
writeFileSync(configFile, stringify(config));

const database = await home.openDatabase();
const athar = new Athar(home, database);
athar.worker.serve();
const store = athar.store("default");
const carry = (run: Run): Promise<Run> => followTurn(store, run, new AbortController().signal, () => {});

async function turn(task: Task, sessionId?: string): Promise<Run> {
  replies = [...task.replies];
  const id =
    sessionId ??
    (await store.sessions.create({ origin: pick(["cli", "cli", "http", "telegram"]), workspace })).id;
  return carry(await sendMessage(store, id, { text: task.question }, SENDER));
}

for (const [index, turns] of TURNS_BY_DAY.entries()) {
  const daysAgo = TURNS_BY_DAY.length - 1 - index;
  for (let left = turns; left > 0; left--) {
    shift = -daysAgo * DAY_MS - (left + 6) * 240_000;
    await turn(random() < 0.07 ? pick(FAILING) : pick(daysAgo === 0 ? [...EVERYDAY, BILL, BILL] : EVERYDAY));
  }
}

shift = -24 * 60_000;
const chat = await turn(EVERYDAY[2] as Task);
await flagTrace(store, athar.profile("default"), chat.turn_id, { note: "It should also name the section." });
await turn(BILL, chat.session_id);
await attachSurface(store, { kind: "cli", id: workspace }, chat.session_id);

for (const task of GATED) {
  const { session_id } = await turn(task);
  const [asked] = await store.calls.waiting(session_id);
  shift += 3 * 60_000;
  if (asked?.tool !== "shell") continue;
  await carry((await decide(store, asked.id, { type: "approve", scope: "always" }, SENDER)).run as Run);
  await finalize(store, session_id, "request");
}

searchIsDown = true;
await turn(BILL_WITHOUT_SEARCH);

await athar.close();
await Promise.all([database.close(), model.close(), once(engine.close(), "close")]);
// The scripted servers are gone, so from here on the offline provider answers.
writeFileSync(configFile, stringify({ gateway: config.gateway }));
console.log(`ATHAR_HOME=${join(folder, "home")} athar serve`);
