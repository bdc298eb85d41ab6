import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { athar } from "../support/cli.ts";
import { tempFolder, tempHome } from "../support/home.ts";
import { installOn } from "./installed.ts";
import { telegramPlatform } from "./platforms/telegram.ts";
import { whatsAppPlatform } from "./platforms/whatsapp.ts";
import { parrot, seenOn } from "./relay.ts";

it("begins in the terminal and is approved from the phone, with the gateway killed twice on the way", async () => {
  const telegram = await telegramPlatform();
  const { ann, stranger } = telegram.users;
  const { model, home, status, serve, quiet } = await installOn(telegram, [
    { toolCalls: [{ name: "shell", args: { command: "echo shipped >> log.txt" } }] },
    { text: "The release is", hang: true },
    "The release is **out**.",
  ]);
  const cwd = tempFolder();
  const asked = await athar(home, ["run", "Ship the release", "--json"], { cwd });
  expect(asked.code).toBe(3);
  const { code } = (await athar(home, ["sessions", "handoff", asked.json.session_id, "--json"])).json;

  let gateway = await serve();
  await telegram.write(stranger, `/attach ${code}`);
  await telegram.write(ann, `/attach ${code.toLowerCase()}`);
  const card = await seenOn(telegram, ann, "echo shipped >> log.txt", true);
  await quiet();
  await gateway.kill();
  expect(await status()).toMatchObject({ running: false, approvals: 1, channels: [{ state: "stopped" }] });

  await telegram.press(ann, card, "Approve once");
  await telegram.redeliver();
  gateway = await serve();
  await expect.poll(() => model.requests.length).toBe(2);
  await quiet();
  await gateway.kill();

  gateway = await serve();
  await seenOn(telegram, ann, "The release is out.");
  await quiet();
  expect(readFileSync(join(cwd, "log.txt"), "utf8")).toBe("shipped\n");
  expect(await telegram.seen()).toMatchObject([
    { to: ann, text: expect.stringContaining("Ship the release") },
    { id: card.id, text: expect.stringContaining("approved by telegram:1001"), buttons: [] },
    { to: ann, text: expect.stringMatching(/^The release is out\.\n\n.*\$/) },
  ]);
  const { stdout } = await athar(home, ["gateway", "status"]);
  expect(stdout).toMatch(/running[\s\S]*connected · @athar_bot[\s\S]*telegram 1666[\s\S]*Finalizations/);
  expect((await gateway.kill("SIGTERM")).code).toBe(0);
});

it("sends a schedule's answer to the owner", async () => {
  const whatsapp = await whatsAppPlatform();
  const { ann } = whatsapp.users;
  const { home, serve } = await installOn(whatsapp, parrot);
  await serve();
  await whatsapp.write(ann, "مرحبًا");
  await seenOn(whatsapp, ann, "You said: مرحبًا");

  const add = ["cron", "add", "*/2 * * * * *", "Morning report", "--timezone", "Africa/Cairo"];
  const { id } = (await athar(home, [...add, "--to", "whatsapp", "--json"])).json;
  await seenOn(whatsapp, ann, "You said: Morning report");
  expect((await athar(home, ["cron", "list", "--json"])).json).toMatchObject([{ id, to: `whatsapp:${ann}` }]);
  await athar(home, ["cron", "remove", id.slice(0, 8)]);
  expect((await athar(home, ["cron", "list", "--json"])).json).toEqual([]);
});

it.each([
  [["0 9 * *", "hi"], "is not a schedule"],
  [["0 9 * * *", "hi", "--timezone", "Mars/Olympus"], "is not a time zone"],
  [["0 9 * * *", "hi", "--to", "discord"], "discord is not connected"],
  [["0 9 * * *", "hi", "--to", "telegram:9"], "as in telegram:1"],
  [["0 9 * * *", " "], "prompt is empty"],
])("refuses cron add %j", async (args, cause) => {
  const home = tempHome({ config: { channels: { telegram: { allow: ["1"] } } } });
  expect(await athar(home, ["cron", "add", ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
});
