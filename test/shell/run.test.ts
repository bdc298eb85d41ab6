import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { shell } from "../../tools/shell.ts";
import { type HomeOptions, tempFolder } from "../support/home.ts";
import { toolContext } from "../support/tool-context.ts";

/** Leaves a process that ignores SIGTERM, and its id in a file. */
const STUBBORN = `bash -c 'trap "" TERM; echo $$ > pid; exec sleep 60' & echo started; wait`;

function setUp(home: HomeOptions = {}) {
  const workspace = tempFolder();
  const stop = new AbortController();
  const context = toolContext({ workspace, signal: stop.signal }, home);
  const run = (command: string) => shell.run({ command }, context, { id: "call" }) as Promise<string>;
  const pid = () =>
    vi.waitFor(() => {
      const text = readFileSync(join(workspace, "pid"), "utf8");
      expect(text).toMatch(/\d\n/);
      return text.trim();
    }, 15_000);
  return { workspace, stop, run, pid };
}

function isRunning(pid: string) {
  const { stdout, error } = spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" });
  if (error) throw error;
  return /^\s*[^Z\s]/.test(stdout);
}

test("runs in the workspace, with both streams in order and the exit code", async () => {
  const { run, workspace } = setUp();
  expect(await run("pwd; echo خطأ >&2; printf '\\e[31mred\\e[0m'; exit 3")).toBe(
    `${workspace}\nخطأ\nred\n[exit code 3]`,
  );
  expect(await run("if")).toMatch(/syntax error.*\[exit code 2\]/s);
});

test("a command that reads input gets none instead of waiting", async () => {
  expect(await setUp().run("cat")).toBe("[no output]");
});

test("sees no keys, from the environment or the profile, but what pass_env names", async () => {
  const { run } = setUp({
    env: {
      OPENAI_API_KEY: "hidden-1",
      ODD_NAME: "hidden-2",
      BASH_ENV: "hidden-3",
      PATH: `.::${process.env.PATH}`,
    },
    dotenv: { LOCAL_KEY: "hidden-4", REGION: "north" },
    config: { shell: { pass_env: ["REGION"] } },
  });
  const printed = await run("env");
  expect(printed).not.toMatch(/hidden|ATHAR_HOME/);
  expect(printed).toMatch(/^REGION=north$/m);
  expect(printed).toMatch(/^PATH=\//m);
});

test("long output keeps its start and end, and says how to get the rest", async () => {
  const printed = await setUp().run("seq 1 500000");
  expect(printed).toMatch(/^1\n2\n.*characters left out.*read_file.*\n500000$/s);
  expect(printed.length).toBeLessThan(17_000);
});

test("a timeout ends the whole group and keeps the output so far", async () => {
  const { run, pid } = setUp({ config: { shell: { timeout_seconds: 1.5 } } });
  await expect(run(STUBBORN)).rejects.toThrow(/Stopped after 1.5 seconds.*started/s);
  expect(isRunning(await pid())).toBe(false);
});

test("an abort settles only when the group has gone", async () => {
  const { run, pid, stop } = setUp();
  const running = run(STUBBORN);
  const child = await pid();
  expect(isRunning(child)).toBe(true);
  stop.abort(new Error("cancelled"));
  await expect(running).rejects.toThrow("cancelled");
  expect(isRunning(child)).toBe(false);
});

test("a background process ends with the line, and the model is told", async () => {
  const { run, pid } = setUp();
  expect(await run("sleep 60 & echo $! > pid")).toContain("background were stopped");
  expect(isRunning(await pid())).toBe(false);
});

test("a command does not outlive a process that is killed with -9", async () => {
  const { workspace, pid } = setUp();
  const script = `
    import { runLine } from "./tools/shell/run.ts";
    const [line, folder] = process.argv.slice(1);
    await runLine(line, { folder, env: process.env, timeoutSeconds: 60, signal: new AbortController().signal });`;
  const parent = spawn(process.execPath, [
    "--import=tsx",
    "--input-type=module",
    "-e",
    script,
    STUBBORN,
    workspace,
  ]);
  onTestFinished(() => void parent.kill("SIGKILL"));
  const child = await pid();
  parent.kill("SIGKILL");
  await vi.waitFor(() => expect(isRunning(child)).toBe(false), 10_000);
});

test("a workspace that has gone gives a plain error", async () => {
  const context = toolContext({ workspace: join(tempFolder(), "gone") });
  await expect(shell.run({ command: "ls" }, context, { id: "call" })).rejects.toThrow(
    /Could not start bash in/,
  );
});
