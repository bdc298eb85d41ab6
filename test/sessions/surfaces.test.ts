import { expect, test } from "vitest";
import { parseCommand } from "../../sessions/commands/table.ts";
import { createHandoff, redeemHandoff } from "../../sessions/handoff.ts";
import { attachSurface, currentSession } from "../../sessions/surfaces.ts";
import { Store } from "../../store/store.ts";
import { chatUser, codeIn, GUEST, later, OWNER, OWNER_IN_GROUP, sent, setting } from "./setting.ts";

test("messages that arrive at once on a new surface share one session", async () => {
  const { current } = await setting();
  const sessions = await Promise.all([current(OWNER), current(OWNER), current(OWNER)]);
  expect(new Set(sessions.map(({ id }) => id)).size).toBe(1);
});

test("a second profile gets its own session in a folder that the first has used", async () => {
  const { current, database, terminal } = await setting();
  const first = await current();
  expect((await currentSession(new Store(database, "work"), terminal)).id).not.toBe(first.id);
  expect((await current()).id).toBe(first.id);
});

test("a pointer to a session that is gone starts a new one", async () => {
  const { current, store } = await setting();
  const { id } = await current();
  await store.sessions.delete(id);
  expect((await current()).id).not.toBe(id);
});

test("a handoff moves future messages, merges nothing, and /detach leaves", async () => {
  const { type, command, current, store, model } = await setting(() => "ok");
  await type("from the desk");
  await type("from the phone", OWNER);
  const desk = await current();

  expect((await command(`/attach ${codeIn(await command("/handoff"))}`, OWNER)).session.id).toBe(desk.id);
  await type("walking", OWNER);
  expect(sent(model.requests.at(-1))).toContain("from the desk");
  expect(sent(model.requests.at(-1))).not.toContain("from the phone");
  expect((await command("/sessions")).text).toMatch(
    /\(current\) · just now · \$0\.0\d+ · cli, telegram · from the desk/,
  );

  expect((await command("/detach", OWNER)).session.id).not.toBe(desk.id);
  expect(await store.surfaces.of(desk.id)).toMatchObject([{ kind: "cli" }]);
  expect((await current()).ended_at).toBeNull();
});

test("a code is read as people copy it", async () => {
  const { store, session } = await setting();
  expect((await createHandoff(store, session.id)).code).toMatch(/^[0-9A-HJKMNP-TV-Z]{6}$/);
  await store.surfaces.addCode("01A1B0", session.id, Date.now() + 60_000);
  expect((await redeemHandoff(store, OWNER, " oIa-lbO ")).id).toBe(session.id);
});

test("a used, expired, foreign or wrong code fails in the same words", async () => {
  const { command, database } = await setting();
  const work = new Store(database, "work");
  const foreign = await createHandoff(work, (await work.sessions.create({ origin: "cli" })).id);
  const [used, expired] = [codeIn(await command("/handoff")), codeIn(await command("/handoff"))];
  const both = await Promise.all([OWNER, GUEST].map((visitor) => command(`/attach ${used}`, visitor)));
  expect(both.filter(({ failed }) => failed)).toHaveLength(1);

  const replies = [await command(`/attach ${used}`, GUEST), await command(`/attach ${foreign.code}`, GUEST)];
  later(600_001);
  replies.push(await command(`/attach ${expired}`, GUEST), await command("/attach ???", GUEST));
  expect(replies.every(({ failed }) => failed)).toBe(true);
  expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
});

test("five wrong guesses lock out that guesser alone, for a while, and spend no code", async () => {
  const { command } = await setting();
  await Promise.all(Array.from({ length: 5 }, () => command("/attach UUUUUU", GUEST)));
  const code = codeIn(await command("/handoff"));
  expect((await command(`/attach ${code}`, GUEST)).failed).toBe(true);
  expect((await command(`/attach ${code}`, OWNER)).failed).toBeUndefined();
  later(600_001);
  expect((await command(`/attach ${codeIn(await command("/handoff"))}`, GUEST)).failed).toBeUndefined();
});

test("a chat user lists and switches to their own sessions only", async () => {
  const { type, command, current } = await setting();
  await type("salary review", OWNER);
  await type("my holiday", GUEST);
  const [theirs, own] = [await current(OWNER), await current(GUEST)];

  const refused = await command(`/switch ${theirs.id}`, GUEST);
  expect(refused).toEqual(await command(`/switch ${crypto.randomUUID()}`, GUEST));
  expect(refused.text).toBe("session not found");
  await command("/new", GUEST);
  expect((await command("/sessions", GUEST)).text).not.toContain("salary");
  expect((await command(`/switch ${own.id.slice(0, 8)}`, GUEST)).session.id).toBe(own.id);
});

test("a group is shown nothing of its members' other chats", async () => {
  const { type, command, current } = await setting();
  await type("salary review", OWNER);
  await type("another group's plans", chatUser("1", "group", "-200"));
  expect((await command("/sessions", OWNER_IN_GROUP)).text).not.toMatch(/salary|plans/);
  for (const text of [`/switch ${(await current(OWNER)).id}`, "/recall salary", "/handoff"]) {
    expect((await command(text, OWNER_IN_GROUP)).failed, text).toBe(true);
  }
});

test.each([GUEST, OWNER_IN_GROUP])(
  "memory and recalled text stay out once a $audience attaches",
  async (visitor) => {
    const script = [
      "ok",
      { toolCalls: [{ name: "recall", args: { query: "merger" } }] },
      "A merger.",
      "Found it.",
      "ok",
      "ok",
    ];
    const { type, command, write, model } = await setting(script);
    write("USER.md", "- I live at 9 Elm Road\n");
    write("SOUL.md", "Be brief.");
    await type("the merger closes with Initech");
    await command("/new");
    await type("what did I say before?");
    expect(sent(model.requests.at(-1))).toMatch(/Elm Road.*Initech/);

    await command(`/attach ${codeIn(await command("/handoff"))}`, visitor);
    await type("hello", visitor);
    await command("/detach", visitor);
    await type("and now?");
    for (const request of model.requests.slice(-2)) {
      expect(sent(request)).not.toMatch(/Elm Road|Initech/);
      expect(request.system).toContain("Be brief.");
      expect(request.tools).not.toContain("remember");
      expect(request.tools.includes("recall")).toBe(visitor.audience === "guest");
    }
  },
);

test("a surface attached on its behalf closes the memory when a guest first writes from it", async () => {
  const { store, current } = await setting();
  const { id } = await current();
  expect((await attachSurface(store, GUEST.surface, id)).audience).toBe("owner");
  const { attached_at } = await store.surfaces.find(GUEST.surface);
  later(1000);
  expect(await current(GUEST)).toMatchObject({ id, audience: "guest" });
  expect(await store.surfaces.find(GUEST.surface)).toMatchObject({ attached_at, audience: "guest" });
});

test("only a command is taken for one", () => {
  expect(parseCommand("/Deny@athar_bot too\nrisky ")).toEqual({
    name: "deny",
    argument: "too\nrisky",
    control: true,
    slow: false,
  });
  expect(parseCommand("/start")?.name).toBe("help");
  expect(parseCommand("/compact")?.control).toBe(false);
  for (const text of ["/tmp is full", "/usr/bin/env", "see /help", "/", "/etc/hosts is wrong"]) {
    expect(parseCommand(text), text).toBeUndefined();
  }
});
