import { randomUUID } from "node:crypto";
import { inputWorth } from "../graph.ts";
import { ASK } from "../model.ts";
import { word } from "../prose.ts";
import { type Site, saying } from "./site.ts";

type Maker = (site: Site, need: (name: string) => Promise<string>) => Promise<string> | string;

const fromCli = async (site: Site, line: string): Promise<string> =>
  JSON.parse(await site.sandbox.athar([...line.split(" "), "--json"])).id;

const newestRun = async (site: Site, session: string): Promise<string> =>
  (await site.call(`GET /threads/${session}/runs`))[0].run_id;

/** What a `{name}` in a command or request stands for. Whatever a case uses up is made afresh, outside its timing. */
const SUBJECTS: Record<string, Maker> = {
  session: (site) => site.session,
  thread_id: (site) => site.session,
  run_id: (site) => newestRun(site, site.session),
  trace: async (site) => (await site.call(`GET /v1/traces?session_id=${site.session}`))[0].id,
  checkpoint_id: async (site) =>
    (await site.call(`GET /threads/${site.session}/state`)).checkpoint.checkpoint_id,
  assistant_id: () => "agent",
  async long(site) {
    const messages = inputWorth(1000).map(({ type, lc_kwargs }) => ({ type, ...lc_kwargs }));
    const run = { assistant_id: "turn", input: { messages }, if_not_exists: "create" };
    const id = randomUUID();
    await (await site.send(`POST /threads/${id}/runs/wait`, run)).arrayBuffer();
    return id;
  },
  spare: (site) => site.spare(),
  spare_run: async (site, need) => newestRun(site, await need("spare")),
  pending_run: async (site, need) =>
    (await site.call(`POST /threads/${await need("spare")}/runs`, { ...saying("hi"), after_seconds: 3600 }))
      .run_id,
  stateless_run: async (site) => (await site.call("POST /runs", saying("hi"))).run_id,
  failed: (site) => site.after(`${ASK.failure} ${randomUUID()}`),
  approval: async (site) =>
    (await site.call(`GET /v1/approvals?session_id=${await site.after(ASK.approval)}`))[0].id,
  async grant(site, need) {
    const decision = { type: "approve", scope: "always" };
    const { session_id, run_id } = await site.call(`POST /v1/approvals/${await need("approval")}`, decision);
    await site.call(`GET /threads/${session_id}/runs/${run_id}/join`);
    return (await site.call("GET /v1/grants"))[0].id;
  },
  async chat(site, need) {
    const surface = { kind: "telegram", id: await need("new"), session_id: await need("spare") };
    await site.call("POST /v1/surfaces/attach", surface);
    return surface.id;
  },
  async item(site, need) {
    await site.send("PUT /store/items", { namespace: ["notes"], key: await need("new"), value: {} });
    return need("new");
  },
  assistant: async (site) => (await site.call("POST /assistants", { graph_id: "agent" })).assistant_id,
  cron_id: async (site) =>
    (await site.call("POST /runs/crons", { ...saying("hi"), schedule: "0 0 29 2 *" })).cron_id,
  cron: (site) => fromCli(site, "cron add @yearly hi"),
  key: (site) => fromCli(site, "keys create"),
  profile: async (site, need) => fromCli(site, `profile create ${await need("new")}`).then(() => need("new")),
  async fact({ sandbox }, need) {
    sandbox.write("home/profiles/default/MEMORY.md", `- ${await need("new")}\n`);
    return need("new");
  },
  new: () => `n${randomUUID().slice(0, 8)}`,
  url: (site) => site.server.url,
  // The slowest search of those tried: twelve words that nearly every message holds.
  words: () => Array.from({ length: 12 }, (_, rank) => word(rank)).join(","),
};

export async function filledIn(site: Site, text: string): Promise<string> {
  const made = new Map<string, string>();
  async function need(name: string): Promise<string> {
    const make = SUBJECTS[name];
    if (!make) throw new Error(`Nothing stands for {${name}}.`);
    if (!made.has(name)) made.set(name, await make(site, need));
    return made.get(name) ?? "";
  }
  for (const [, name = ""] of text.matchAll(/\{(\w+)\}/g)) await need(name);
  return text.replace(/\{(\w+)\}/g, (_, name) => made.get(name) ?? "");
}
