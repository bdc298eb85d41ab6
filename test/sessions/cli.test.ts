import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { athar } from "../support/cli.ts";
import { tempFolder, tempHome, writeProfile } from "../support/home.ts";
import { setting } from "./setting.ts";

const TEA = { json: { facts: [{ fact: "I drink tea", quote: "I drink tea", about: "user" }] } };

test("a session is listed, shown, searched, exported, handed off, learned from and deleted", async () => {
  const listing = { toolCalls: [{ name: "list_files" }] };
  const { home, workspace, type, command, current, read } = await setting([
    listing,
    "Noted \u001b[2J.",
    "You drink tea.",
    TEA,
  ]);
  const run = (...args: string[]) => athar(home, args, { cwd: workspace });
  await type("I drink tea");
  await command("/exit");
  const { id } = await current();
  const short = id.slice(0, 8);

  expect((await run("sessions", "list")).stdout).toMatch(
    new RegExp(`${short} +just now +\\$0\\.0\\d+ +cli +I drink tea`),
  );
  expect((await run("sessions", "current", "--json")).json).toMatchObject({
    id,
    surfaces: [{ kind: "cli", id: workspace }],
  });
  expect((await run("sessions", "show", short)).stdout).toMatch(/list_files: .*assistant: Noted \[2J\./s);
  expect((await run("sessions", "export", short)).stdout).toMatch(/## User\n\nI drink tea.*list_files \{\}/s);
  expect((await run("sessions", "recall", "tea", "--json")).json).toMatchObject({
    summary: "You drink tea.",
    matches: [{ session_id: id, text: "I drink tea" }],
  });
  expect(Object.keys((await run("sessions", "handoff", short, "--json")).json)).toEqual([
    "code",
    "expires_at",
  ]);
  expect((await run("sessions", "attach", "telegram", "7", short, "--json")).json.surfaces).toHaveLength(2);
  expect((await run("sessions", "detach", "telegram", "7", "--json")).json.id).not.toBe(id);

  expect((await run("memory", "status")).stdout).toContain("1 pending");
  expect((await run("memory", "finalization", "run")).stdout).toContain("1 fact learned");
  expect((await run("memory", "show", "--json")).json).toMatchObject([
    { text: "I drink tea", source: { session_id: id } },
  ]);
  expect((await run("sessions", "delete", short)).stdout).toContain("Forgot: I drink tea");
  expect(read("USER.md")).toBe("");
});

test("another profile finds nothing, by any command", async () => {
  const { home, workspace, type, command, current, store, write } = await setting();
  await type("kiwi");
  await command("/exit");
  write("USER.md", "- kiwi\n");
  writeProfile(home, "work", {});
  const { id } = await current();
  const [job] = await store.finalizations.list({ limit: 1 });
  const run = (line: string) => athar(home, ["-p", "work", ...line.split(" "), "--json"], { cwd: workspace });

  for (const line of ["sessions list", "memory show", "memory finalization list"])
    expect((await run(line)).json).toEqual([]);
  expect((await run("sessions recall kiwi --all")).json.matches).toEqual([]);
  for (const verb of ["show", "export", "handoff", "compact", "delete", "attach cli ."]) {
    expect(await run(`sessions ${verb} ${id}`), verb).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("session not found"),
    });
  }
  for (const line of [
    "sessions current",
    "sessions detach cli .",
    "memory forget kiwi",
    `memory finalization retry ${job.id}`,
  ]) {
    expect(await run(line), line).toMatchObject({ code: 1, stdout: "" });
  }
});

test("eighteen CLIs on one new database store eighteen sessions", async () => {
  const home = tempHome();
  const cwd = tempFolder();
  const runs = await Promise.all(
    Array.from({ length: 18 }, (_, n) => athar(home, ["run", `hello ${n}`], { cwd })),
  );
  expect(runs.map(({ code }) => code)).toEqual(Array(18).fill(0));
  expect((await athar(home, ["sessions", "list", "--json"])).json).toHaveLength(18);
});

test("processes that forget at once lose none of each other's changes", async () => {
  const { home, path, read } = await setting();
  const fruits = ["apple", "pear", "plum", "fig", "lime"];
  writeFileSync(path("MEMORY.md"), `${fruits.map((fruit) => `- ${fruit}\n`).join("")}- keep\n`);
  await Promise.all(fruits.map((fruit) => athar(home, ["memory", "forget", fruit])));
  expect(read("MEMORY.md")).toBe("- keep\n");
});

test("a mistyped command gets a suggestion, and nothing goes to a model", async () => {
  const { home, model } = await setting([]);
  expect(await athar(home, ["sesions", "list"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "sessions"?'),
  });
  expect(model.requests).toEqual([]);
});
