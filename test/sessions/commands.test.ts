import { expect, test } from "vitest";
import { commandsFor } from "../../sessions/commands/table.ts";
import { codeIn, GUEST, OWNER, sent, setting } from "./setting.ts";

const shell = (...commands: string[]) => ({
  toolCalls: commands.map((command) => ({ name: "shell", args: { command } })),
});

test("mistakes get the cure and change nothing", async () => {
  const { command, current } = await setting();
  const { id } = await current();
  expect((await command("/sesions")).text).toBe("There is no /sesions. Did you mean /sessions?");
  expect((await command("/constructor")).text).toContain("/help lists");
  expect((await command("/switch")).text).toBe("Usage: /switch ID");
  expect((await command("/model olama/qwen3")).text).toContain('Did you mean "ollama"?');
  expect(await command("/new idea for the launch")).toMatchObject({
    failed: true,
    session: { id, model: null },
  });
  const { text } = await command("/help", OWNER);
  for (const { usage } of commandsFor("telegram")) expect(text).toContain(usage);
});

test("/model holds for this session only", async () => {
  const { command, type, model } = await setting(() => "ok");
  await command("/model local/other");
  await type("one");
  await command("/new");
  await type("two");
  expect(model.requests.map((request) => request.model)).toEqual(["other", "test"]);
});

test("/new lapses session grants and queues the old session, which other surfaces keep", async () => {
  const { command, type, carry, store, current } = await setting([shell("echo hi"), "done"]);
  await type("say hi");
  await carry((await command("/approve session")).run);
  const old = await current();
  await command(`/attach ${codeIn(await command("/handoff"))}`, OWNER);
  expect(await store.grants.list()).toHaveLength(1);

  expect((await command("/reset")).session.id).not.toBe(old.id);
  expect(await store.grants.list()).toEqual([]);
  expect(await store.finalizations.list({ limit: 9 })).toMatchObject([
    { session_id: old.id, workspace: old.workspace },
  ]);
  expect((await current(OWNER)).id).toBe(old.id);
});

test("when the queue cannot be written, /new still works and warns once, briefly", async () => {
  const { command, type, current, database } = await setting();
  await type("hello");
  const { id } = await current();
  await database.sql.schema.dropTable("finalizations").execute();
  const { session, warning } = await command("/new");
  expect(session.id).not.toBe(id);
  expect(warning).toMatch(/^The session that ended could not be queued.{1,230}$/);
});

test("/reset on a channel keeps the session and its surfaces, and clears the context", async () => {
  const { command, type, store, model, current } = await setting(() => "ok");
  await type("the old subject", OWNER);
  await command(`/attach ${codeIn(await command("/handoff", OWNER))}`);
  const { id } = await current(OWNER);
  expect((await command("/reset", OWNER)).session.id).toBe(id);
  await type("the new subject", OWNER);
  expect(sent(model.requests.at(-1))).not.toContain("old subject");
  expect(await store.messages.count(id)).toBe(4);
  expect(await store.surfaces.of(id)).toHaveLength(2);
  expect(await store.finalizations.list({ limit: 9 })).toMatchObject([{ reason: "reset", through_seq: 2 }]);
});

test("/reset with a request open withdraws it, and the next turn is clean", async () => {
  const config = { gateway: { workspace: ".", shell: true } };
  const { command, type, store, model } = await setting([shell("echo old"), "ok"], { config });
  expect((await type("run it", OWNER)).status).toBe("waiting");
  await command("/reset", OWNER);
  expect(await store.calls.waiting()).toEqual([]);
  await type("fresh", OWNER);
  expect(model.requests.at(-1).messages).toMatchObject([{ role: "user", text: "fresh" }]);
});

test("requests are decided one by one, only from their own session, and a stale id touches no other", async () => {
  const { command, type, carry, model } = await setting([shell("echo a", "echo b"), "done"]);
  const [first, second] = (await type("run both")).approvals;
  expect((await command("/approve")).text).toContain("Several requests");
  expect((await command(`/approve ${first.id}`, GUEST)).text).toBe("approval not found");
  expect((await command(`/approve ${first.id.slice(0, 8)}`)).text).toContain(
    `Still waiting:\n${second.id.slice(0, 8)}`,
  );
  expect((await command(`/deny ${first.id.slice(0, 8)}`)).text).toMatch(/already approved/);
  expect((await command("/approve", undefined, { sentAt: 1 })).text).toBe("Nothing is waiting for approval.");

  expect((await carry((await command("/deny bad idea")).run)).answer).toBe("done");
  expect(sent(model.requests.at(-1))).toContain("bad idea");
});

test("a guest cannot give a grant that outlasts the session", async () => {
  const { command, type, store } = await setting([shell("echo a")]);
  await type("run it");
  await command(`/attach ${codeIn(await command("/handoff"))}`, GUEST);
  expect((await command("/approve always", GUEST)).failed).toBe(true);
  expect(await store.calls.waiting()).toHaveLength(1);
});

test("/stop, /resume, /flag, /cost and /exit act on the current session", async () => {
  const { command, type, carry, model, store } = await setting([
    { status: 400 },
    "mended",
    { text: "…", hang: true },
  ]);
  expect((await command("/stop")).text).toBe("Nothing is running.");
  expect((await type("try")).status).toBe("failed");
  expect((await carry((await command("/resume")).run)).answer).toBe("mended");
  await command("/flag slow");
  expect(await store.traces.list({ flagged: true }, 9)).toHaveLength(1);
  expect((await command("/cost")).text).toMatch(/^This session: \$0\.0\d+\n/);

  const turn = type("go on");
  await model.received(3);
  expect((await command("/stop")).text).toBe("Stopped.");
  expect((await turn).status).toBe("cancelled");
  expect(await command("/exit")).toMatchObject({ exit: true, session: { ended_at: expect.any(Number) } });
});

test("/status says where a session works and what waits, and /new says when the folder is left behind", async () => {
  const { command, type, workspace, current } = await setting([shell("echo hi")]);
  await type("say hi");
  await command(`/attach ${codeIn(await command("/handoff"))}`, OWNER);
  const { text } = await command("/status", OWNER);
  for (const part of [`Folder: ${workspace}`, "1 request waiting", "Model: local/test"])
    expect(text).toContain(part);
  await command(`/attach ${codeIn(await command("/handoff"))}`, GUEST);
  expect((await command("/status", GUEST)).text).not.toContain(workspace);
  expect((await command("/new", OWNER)).text).toContain(
    `It has no folder. To go back: /switch ${(await current()).id.slice(0, 8)}`,
  );
  expect((await command("/clear")).text).toMatch(/^New session \w+\.$/);
});
