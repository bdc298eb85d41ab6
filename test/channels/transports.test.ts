import { describe, expect, it } from "vitest";
import { tellOwner } from "../../channels/notify.ts";
import { Undeliverable } from "../../channels/transport.ts";
import { refusalOf } from "../../channels/whatsapp/errors.ts";
import { discordPlatform } from "./platforms/discord.ts";
import { TELEGRAM_TOKEN, telegramPlatform } from "./platforms/telegram.ts";
import { notification, signed, whatsAppPlatform } from "./platforms/whatsapp.ts";
import { startRelay } from "./relay.ts";

describe("Telegram", () => {
  it("keeps the token out of the log and the status when a send fails, and sends later", async () => {
    const telegram = await telegramPlatform();
    const relay = await startRelay(telegram);
    telegram.faults.send = "drop";
    await telegram.write(telegram.users.ann, "hello");
    await expect.poll(relay.log).toContain("Telegram cannot be reached");
    expect(relay.log() + JSON.stringify(await relay.status())).not.toContain(TELEGRAM_TOKEN.split(":")[1]);
    telegram.faults.send = undefined;
    expect(await relay.settled()).toHaveLength(1);
  });

  it("gives up on a chat that has blocked the bot, and says so", async () => {
    const telegram = await telegramPlatform();
    const relay = await startRelay(telegram);
    telegram.faults.send = "blocked";
    await telegram.write(telegram.users.ann, "hello");
    await expect
      .poll(async () => (await relay.status()).channels[0])
      .toMatchObject({ outbox: 0, undelivered: 1, send_error: expect.stringContaining("blocked") });
  });

  it("answers mentions and replies in a group, each topic in its own session", async () => {
    const telegram = await telegramPlatform();
    const { ann } = telegram.users;
    const relay = await startRelay(telegram);
    const [chat, bot] = [
      { id: -7, type: "supergroup" },
      { id: 7000000001, is_bot: true },
    ];
    telegram.writeRaw(ann, { chat, text: "to the others" });
    telegram.writeRaw(ann, { chat, text: "/new@athar_bot_two" });
    telegram.writeRaw(ann, {
      chat,
      text: "in a topic",
      reply_to_message: { from: bot, forum_topic_created: {} },
    });
    telegram.writeRaw(ann, { chat, text: "a reply", reply_to_message: { from: bot, text: "earlier" } });
    telegram.writeRaw(ann, { from: bot, text: "from a bot" });
    await telegram.write(ann, "a mention", { group: "-7/12" });
    await relay.sees("-7", "You said: a reply");
    await relay.sees("-7/12", "You said: a mention");
    expect(await relay.settled()).toHaveLength(2);
    expect(await relay.store.sessions.list({ limit: 5 })).toHaveLength(2);
  });

  it("says that it cannot read a voice note or a huge file", async () => {
    const telegram = await telegramPlatform();
    const { ann } = telegram.users;
    const relay = await startRelay(telegram, { script: [] });
    telegram.writeRaw(ann, { voice: { file_id: "v" } });
    telegram.writeRaw(ann, { document: { file_id: "d", file_name: "big.pdf", file_size: 30e6 } });
    await relay.sees(ann, "only text, PDF and Word");
    await relay.sees(ann, "big.pdf: it is over 20 MB");
  });
});

describe("Discord", () => {
  it("sends nothing twice when the reply to a send is lost", async () => {
    const discord = await discordPlatform();
    const relay = await startRelay(discord);
    discord.faults.loseReply = true;
    await discord.write(discord.users.ann, "hello");
    await relay.sees(discord.users.ann, "You said");
    expect(await relay.settled()).toHaveLength(1);
  });

  it("survives a handshake that fails after the channel was stopped", async () => {
    const discord = await discordPlatform();
    discord.faults.stall = true;
    const relay = await startRelay(discord, { connects: false });
    await expect.poll(() => discord.stalled.length).toBe(1);
    await relay.stop();
    discord.faults.stall = false;
    discord.stalled[0]();
    await relay.start();
    await expect.poll(async () => (await relay.status()).channels[0].state).toBe("connected");
  });

  it("reads what it missed page by page, but nothing from before it first connected", async () => {
    const discord = await discordPlatform();
    const { ann, bob, stranger } = discord.users;
    await discord.write(ann, "long ago");
    const relay = await startRelay(discord);
    await discord.write(ann, "one", { group: discord.group });
    await relay.sees(discord.group, "You said: one");
    await relay.stop();
    for (let count = 0; count < 150; count++)
      await discord.write(stranger, "", { group: discord.group, mention: false });
    await discord.write(ann, "two", { group: discord.group });
    await discord.write(bob, "my first");
    await relay.start();
    await relay.settled();
    expect(relay.model.requests.map(({ last }) => last.text).sort()).toEqual(["my first", "one", "two"]);
  });
});

describe("WhatsApp", () => {
  it("takes only what Meta signed, for this number and profile", async () => {
    const whatsapp = await whatsAppPlatform();
    const relay = await startRelay(whatsapp, { script: [] });
    const message = { id: "m", from: whatsapp.users.ann, timestamp: "1", type: "text", text: { body: "hi" } };
    const [body, foreign] = [notification(message), notification(message, "1")];
    const base = {
      channel: "whatsapp",
      profile: "default",
      method: "POST",
      query: {},
      headers: {},
      body: Buffer.from(body),
    };
    const statusOf = async (request: object) => (await relay.webhook({ ...base, ...request })).status;

    expect(await statusOf({})).toBe(403);
    expect(await statusOf({ headers: signed(body, "another secret") })).toBe(403);
    expect(await statusOf({ headers: signed(body), profile: "missing" })).toBe(403);
    expect(await statusOf({ headers: signed(foreign), body: Buffer.from(foreign) })).toBe(200);
    expect(await relay.settled()).toEqual([]);

    const query = { "hub.mode": "subscribe", "hub.challenge": "42", "hub.verify_token": "verify-me-please" };
    expect(await relay.webhook({ ...base, method: "GET", query })).toEqual({ status: 200, body: "42" });
    expect(await statusOf({ method: "GET", query: { ...query, "hub.verify_token": "" } })).toBe(403);
  });

  it("counts a message that Meta accepted and could not deliver", async () => {
    const whatsapp = await whatsAppPlatform();
    const relay = await startRelay(whatsapp);
    const errors = [{ code: 131026, title: "Message undeliverable" }];
    const body = notification({ status: "failed", recipient_id: whatsapp.users.ann, errors }).replace(
      '"messages":[',
      '"statuses":[',
    );
    const request = { method: "POST", query: {}, headers: signed(body), body: Buffer.from(body) };
    await relay.webhook({ channel: "whatsapp", profile: "default", ...request });
    expect((await relay.status()).channels).toMatchObject([
      { undelivered: 1, send_error: "Message undeliverable (131026)" },
    ]);
  });

  it.each([
    [131042, "The account has no payment method", false],
    [131030, "The recipient is not on the test number's list", false],
    [131026, "The recipient is not on WhatsApp", true],
  ])("gives up on an answer only if nothing can mend it: %i", (code, details, final) => {
    const error = refusalOf(400, { error: { code, message: "Error", error_data: { details } } }, "TOKEN");
    expect([error.message, error instanceof Undeliverable]).toEqual([`${details} (${code})`, final]);
  });

  it("lets no late message approve a newer request, or close the 24 hours", async () => {
    const whatsapp = await whatsAppPlatform();
    const { ann } = whatsapp.users;
    const relay = await startRelay(whatsapp);
    await whatsapp.write(ann, "write notes.md");
    await relay.card(ann);
    await whatsapp.writeRaw(ann, { type: "text", text: { body: "/approve" } }, Date.now() - 25 * 3_600_000);
    await relay.sees(ann, "Nothing is waiting");
    expect(relay.written()).toEqual([]);
  });

  it("holds a message after 24 hours of silence, until the sender writes", async () => {
    const whatsapp = await whatsAppPlatform();
    const { ann } = whatsapp.users;
    const relay = await startRelay(whatsapp);
    await whatsapp.writeRaw(ann, { type: "text", text: { body: "yesterday" } }, Date.now() - 25 * 3_600_000);
    await expect.poll(async () => (await relay.status()).channels[0].send_error).toContain("24 hours");
    await tellOwner(relay.store, relay.profile(), "Alert");
    await whatsapp.write(ann, "today");
    await relay.sees(ann, "today");
    const texts = (await relay.settled()).map(({ text }) => text.split("\n")[0]);
    expect(texts).toEqual(["You said: yesterday", "Alert", "You said: today"]);
  });
});
