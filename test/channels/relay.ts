import { readdirSync } from "node:fs";
import { expect, onTestFinished, vi } from "vitest";
import { runChannels } from "../../channels/run.ts";
import { relayStatus } from "../../channels/status.ts";
import { channelWebhook } from "../../channels/webhook.ts";
import { decide } from "../../runs/turns.ts";
import type { Decision } from "../../tools/approvals.ts";
import { tempAthar } from "../support/athar.ts";
import { writeProfile } from "../support/home.ts";
import { modelServer } from "../support/model-server.ts";
import type { ModelRequest, Script } from "../support/scripted-model.ts";
import type { Platform, Seen } from "./platforms/platform.ts";

/** Asks to write the file that a message names, and otherwise repeats the message. */
export function parrot({ last }: ModelRequest) {
  if (last.role === "tool") return "Done";
  const [, path, content = "hello\n"] = /^write (\S+)(?: (.+))?/s.exec(last.text) ?? [];
  return path ? { toolCalls: [{ name: "write_file", args: { path, content } }] } : `You said: ${last.text}`;
}

/** Waits for a message to `to` that matches, and returns it. */
export async function seenOn(platform: Platform, to: string, text: string | RegExp, isCard = false) {
  const matches = (message: Seen) =>
    message.to === to &&
    (typeof text === "string" ? message.text.includes(text) : text.test(message.text)) &&
    (!isCard || message.buttons.length > 0);
  return vi.waitFor(
    async () => {
      const seen = await platform.seen();
      const found = seen.findLast(matches);
      if (!found) throw new Error(`${to} did not get ${text}. Sent: ${JSON.stringify(seen, null, 1)}`);
      return found;
    },
    { timeout: 30_000 },
  );
}

interface Options {
  script?: Script;
  /** Merged into the channel's settings. */
  settings?: object;
  config?: Record<string, object>;
  dotenv?: Record<string, string>;
  connects?: boolean;
}

/** The agent and the relay in this process, on one platform where Ann is the owner and Bob a guest. */
export async function startRelay(platform: Platform & { setWebhook?: any }, options: Options = {}) {
  const model = await modelServer(options.script ?? parrot);
  const { home, athar, store, database, workspace, session } = await tempAthar();
  await store.sessions.delete(session.id);
  const profile = () => athar.profile("default");
  const { ann, bob } = platform.users;
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});

  function configure({ settings, config, dotenv }: Options) {
    const channel = { ...platform.settings, allow: [ann, bob], owner: ann, ...settings };
    const channels = { [platform.name]: channel, ...config?.channels };
    writeProfile(home, "default", {
      config: { ...model.config, verify: "never", gateway: { workspace }, ...config, channels },
      dotenv: { ...platform.dotenv, ...dotenv },
    });
  }

  const status = () => relayStatus(store, profile());
  const own = async () => (await status()).channels.find(({ id }) => id === platform.name);
  const webhook = channelWebhook(home, database, profile);
  let stop = async () => {};
  async function start() {
    const controller = new AbortController();
    await store.channels.update(platform.name, { account: null });
    const running = runChannels(store, profile, controller.signal);
    stop = async () => {
      await platform.setWebhook?.();
      controller.abort();
      await running;
    };
    if (options.connects !== false) await expect.poll(own).toMatchObject({ state: "connected" });
    await platform.setWebhook?.(async (body: string, headers: Record<string, string>) => {
      const request = { method: "POST", query: {}, headers, body: Buffer.from(body) };
      return (await webhook({ channel: "whatsapp", profile: "default", ...request })).status;
    });
  }
  onTestFinished(async () => {
    await stop();
    logged.mockRestore();
    expect(platform.violations).toEqual([]);
  });
  configure(options);
  await start();

  const sessionOf = async (id: string) => {
    const attachment = await store.surfaces.find({ kind: platform.name, id });
    return store.sessions.get(attachment?.session_id ?? "");
  };
  return {
    home,
    store,
    model,
    profile,
    webhook,
    start,
    configure,
    status,
    sessionOf,
    stop: () => stop(),
    log: () => logged.mock.calls.flat().join("\n"),
    written: () => readdirSync(workspace),
    sees: (to: string, text: string | RegExp) => seenOn(platform, to, text),
    card: (to: string, text = "") => seenOn(platform, to, text, true),

    /** Everything that was sent, once every queue is empty. */
    async settled() {
      const queues = async () => [
        (await own())?.inbox,
        ...Object.values(await store.replies.unfinishedRuns()),
        (await store.replies.due()).length,
        (await own())?.outbox,
      ];
      await expect.poll(queues).toEqual([0, 0, 0, 0, 0]);
      return platform.seen();
    },

    /** What the agent takes for the user's own words, in the one session that there is. */
    async typed() {
      const [{ id }] = await store.sessions.list({ limit: 1 });
      const runs = (await store.runs.list(id, { limit: 100 })).reverse();
      const messages = runs.flatMap(({ request }: any) => request.input.messages);
      return messages.map(({ content, additional_kwargs }) =>
        content.slice(0, additional_kwargs.athar.typed_length),
      );
    },

    async decideInTerminal(decision: Decision) {
      const [call] = await store.calls.waiting();
      await decide(store, call.id, decision, { surface: "cli", by: "terminal" });
    },
  };
}
