import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { athar, startAthar } from "../support/cli.ts";
import { tempFolder, tempHome, writeProfile } from "../support/home.ts";
import { modelServer } from "../support/model-server.ts";
import { call, calls, PASS, plan, sh } from "../support/script.ts";
import { ScriptedModel } from "../support/scripted-model.ts";

async function terminal(script, config = {}, env = {}) {
  const model = await modelServer(script);
  const home = tempHome({ config: { ...model.config, verify: "never", ...config }, env });
  const cwd = tempFolder({ "notes.md": "The code is 4711.\n" });
  return {
    model,
    home,
    cwd,
    run: (...args) => athar(home, args, { cwd }),
    start: (...args) => startAthar(home, args, { cwd }),
    read: (file) => (existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), "utf8") : ""),
  };
}

test("with no model, a question about Fastify's docs gets the passage, its file and line, and a trace", async () => {
  const home = tempHome();
  const cwd = resolve("node_modules/fastify/docs");
  const { code, json } = await athar(home, ["run", "What is the default body limit?", "--json"], { cwd });
  expect(code).toBe(0);
  expect(json).toMatchObject({ status: "answered", cost: { usd: 0, state: "complete" } });
  const [, file, line] = /(\S+\.md):(\d+)/.exec(json.answer.replaceAll("`", ""));
  expect(readFileSync(join(cwd, file), "utf8").split("\n")[line - 1]).toContain("bodyLimit");
  expect(json.answer).toMatch(/1048576[\s\S]*No model is in use/);
  const trace = await athar(home, ["traces", "show", json.trace_id.slice(0, 8), "--json"]);
  expect(trace.json.steps.map(({ name }) => name)).toEqual(["executor", "search_files", "executor"]);
});

test("a task plans, reads, asks, is approved from a new process, writes and is verified", async () => {
  const write = call("write_file", { path: "out.txt", content: "4711" });
  const { run, read } = await terminal(
    [
      call("make_plan", { goal: "g" }),
      plan("Read", "Write"),
      call("read_file", { path: "notes.md" }),
      write,
      "Done.",
      PASS,
    ],
    { verify: "auto" },
  );
  const asked = await run("run", "copy the code");
  expect(asked).toMatchObject({
    code: 3,
    stdout: "",
    stderr: expect.stringMatching(/1\. Read[\s\S]*\+4711[\s\S]*athar approvals approve/),
  });
  const [{ id }] = (await run("approvals", "list", "--json")).json;
  expect(await run("approvals", "approve", id.slice(0, 6))).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect(read("out.txt")).toBe("4711");
  expect(await run("approvals", "approve", id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already approved"),
  });
});

test("killed while a tool runs, a resume does not run it again", async () => {
  const { model, run, start, read } = await terminal([sh("echo x >> log; sleep 60"), "I will check."]);
  const [{ id }] = (await run("run", "go", "--json")).json.approvals;
  const approving = start("approvals", "approve", id);
  await expect.poll(() => read("log")).toBe("x\n");
  await approving.kill();
  expect((await run("resume", "--json")).json).toMatchObject({ status: "answered", answer: "I will check." });
  expect(model.requests[1].last.text).toContain("Outcome unknown");
  expect(read("log")).toBe("x\n");
});

test("killed during a model call, a resume goes on from that step and the lost request is owned up to", async () => {
  const { model, run, start } = await terminal([
    call("read_file", { path: "notes.md" }),
    { hang: true },
    "4711",
  ]);
  const running = start("run", "look");
  await model.received(2);
  await running.kill();
  expect((await run("traces", "list", "--json")).json).toHaveLength(1);
  expect((await run("resume", "--json")).json).toMatchObject({ answer: "4711", cost: { state: "partial" } });
  expect(model.requests[2].messages).toEqual(model.requests[1].messages);
});

test("a tool that outlasts the lease runs once, though another process is waiting to take over", async () => {
  const { run, start, read } = await terminal(
    [sh("echo x >> log; sleep 5"), "Done."],
    {},
    { ATHAR_LEASE_MS: "2000" },
  );
  const [{ id }] = (await run("run", "go", "--json")).json.approvals;
  const approving = start("approvals", "approve", id);
  await expect.poll(() => read("log")).toBe("x\n");
  expect((await run("resume")).stdout).toBe("Done.\n");
  expect((await approving.exited).code).toBe(0);
  expect(read("log")).toBe("x\n");
});

test("Ctrl+C cancels the turn and keeps what had streamed", async () => {
  const { model, start } = await terminal([{ text: "Half", hang: true }]);
  const running = start("run", "tell", "--json");
  await model.received();
  const { code, json } = await running.kill("SIGINT");
  expect([code, json.status]).toEqual([130, "cancelled"]);
});

test("piped input is appended as data, and a model cannot send escape codes", async () => {
  const { model, home, cwd } = await terminal(["a\u001b]0;x\u0007b"]);
  expect((await athar(home, ["run", "sum up"], { cwd, input: "\ufeffone\r\ntwo" })).stdout).toBe("a]0;xb\n");
  expect(model.requests[0].last.text).toBe(
    'sum up\n\n<attachment name="piped input">\none\ntwo\n</attachment>',
  );
});

test("--continue goes on in this folder's session, whose session grants have lapsed", async () => {
  const { model, run } = await terminal([sh("echo 1"), "One.", sh("echo 2")]);
  const first = (await run("run", "go", "--json")).json;
  await run("approvals", "approve", first.approvals[0].id, "--scope", "session");
  expect((await run("run", "again", "--continue", "--json")).json).toMatchObject({
    session_id: first.session_id,
    status: "waiting",
  });
  expect(model.requests[2].messages).toHaveLength(5);
});

test("grants are listed and revoked, and trust lets writes run", async () => {
  const { run, read } = await terminal([
    sh("echo 1"),
    "One.",
    call("write_file", { path: "a", content: "x" }),
    "Written.",
  ]);
  await run(
    "approvals",
    "approve",
    (await run("run", "go", "--json")).json.approvals[0].id,
    "--scope",
    "always",
  );
  const [grant] = (await run("approvals", "grants", "--json")).json;
  expect(grant.scope).toBe("always");
  await run("approvals", "revoke", grant.id);
  expect((await run("approvals", "grants", "--json")).json).toEqual([]);
  expect((await run("approvals", "history")).stdout).toContain("approved by owner on cli (always)");

  await run("trust");
  expect((await run("run", "write")).code).toBe(0);
  expect(read("a")).toBe("x");
});

test("a replay goes on from a mended step, and repeats nothing before it", async () => {
  const { model, run, read, cwd } = await terminal([
    calls(sh("echo x >> log"), call("read_file", { path: "report.md" }), sh("echo y >> log")),
    "It is missing.",
    "It says 42.",
  ]);
  let turn = (await run("run", "go", "--json")).json;
  for (const { id } of turn.approvals) turn = (await run("approvals", "approve", id, "--json")).json;
  const original = (await run("traces", "show", turn.trace_id, "--json")).json;
  expect(original.steps[2].error).toBeTruthy();

  writeFileSync(join(cwd, "report.md"), "42");
  const replay = (await run("traces", "replay", turn.trace_id, "--from", "3", "--json")).json;
  expect(replay).toMatchObject({
    status: "waiting",
    approvals: [{ args: { command: "echo y >> log" } }],
    saved: { steps: 2, cost: original.steps[0].cost },
  });
  expect(replay.session_id).not.toBe(turn.session_id);
  expect((await run("approvals", "deny", replay.approvals[0].id)).stdout).toBe("It says 42.\n");
  expect(model.requests[2].messages.at(-2).text).toContain("42");
  expect(read("log")).toBe("x\ny\n");
  expect((await run("traces", "show", turn.trace_id, "--json")).json).toEqual(original);
});

test.each([
  ["a wrong key", 1, [{ status: 401, error: "bad key" }], {}, /key/i],
  ["a bad config.yaml", 2, [], { limts: {} }, /config\.yaml:\d+.*"limits"/],
  ["an unknown provider", 2, [], { model: "opnai/x" }, /opnai/],
])("%s gives one message and exit %i", async (_what, exit, script, config, message) => {
  const { code, stdout, stderr } = await (await terminal(script, config)).run("run", "hi");
  expect({ code, stdout }).toEqual({ code: exit, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test("an unreachable provider gives one message and exit 1, and never the offline answer", async () => {
  const { model, home, cwd } = await terminal([]);
  const { config } = model;
  const closed = await ScriptedModel.start([]);
  config.providers.local.base_url = closed.url;
  await closed.close();
  writeProfile(home, "default", { config });
  const { code, stdout, stderr } = await athar(home, ["run", "hi"], { cwd });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain("127.0.0.1");
  expect(stderr).not.toMatch(/\n\s+at /);
});

test("eighteen commands that start at once on a new database store eighteen sessions", async () => {
  const home = tempHome();
  const cwd = tempFolder({ "a.md": "alpha" });
  const results = await Promise.all(Array.from({ length: 18 }, () => athar(home, ["run", "alpha"], { cwd })));
  expect(results.filter(({ code }) => code !== 0)).toEqual([]);
  expect((await athar(home, ["sessions", "list", "--json"])).json).toHaveLength(18);
});
