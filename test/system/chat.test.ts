import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { decide, sendMessage } from "../../runs/turns.ts";
import { Store } from "../../store/store.ts";
import { athar } from "../support/cli.ts";
import { tempFolder, tempHome } from "../support/home.ts";
import { modelServer } from "../support/model-server.ts";
import type { Script } from "../support/scripted-model.ts";
import { openTerminal } from "../support/terminal.ts";

const STATUS = /default · local\/test · \w{8}/;
const IDLE = /trace \w{8}\n\n›\ndefault/;
const PHONE = { surface: "telegram", by: "telegram:1" };
const write = (path: string) => ({ name: "write_file", args: { path, content: "hello" } });
const count = (text: string, part: string) => text.split(part).length - 1;

async function chat(script: Script, options = {}, config = {}) {
  const model = await modelServer(script);
  // With no model for memory, an idle chat takes no reply from the script.
  const home = tempHome({
    config: { ...model.config, verify: "never", roles: { auxiliary: "offline" }, ...config },
  });
  const terminal = openTerminal(home, options);
  await terminal.shows(STATUS);
  const database = await home.openDatabase();
  onTestFinished(() => database.close());
  return { ...terminal, model, home, store: new Store(database, "default") };
}

test.each([40, 140])(
  "English, Arabic and Chinese are shown once each, whole, at %i columns",
  async (columns) => {
    const arabic = "هذا نصٌّ عربيٌّ طويل بما يكفي لكي يلتفّ على الشاشة الضيقة";
    const chinese = "数据库很快而且非常可靠支持中文的长句子换行测试";
    const terminal = await chat(
      [`## Summary\n\n- **${arabic}**\n- ${chinese}\n\n\x1b]2;owned\x07\x1b[2JThe end.`],
      { columns },
    );
    terminal.type("مَرْحَبًا 数据");
    await expect.poll(() => terminal.ask("#{cursor_x}")).toBe("12");
    terminal.press("Enter");
    await terminal.shows(IDLE);

    const squeezed = terminal.text().replace(/\s/g, "").normalize();
    for (const part of ["›مَرْحَبًا数据", "Summary", `•${arabic}`, `•${chinese}`, "Theend."]) {
      expect(count(squeezed, part.replace(/\s/g, "").normalize())).toBe(1);
    }
    expect(terminal.ask("#{pane_title}")).not.toBe("owned");
  },
);

test("resizing in mid-answer leaves no stale rows", async () => {
  const earlier = Array.from({ length: 40 }, (_, n) => `Line ${n}.`).join("\n\n");
  const terminal = await chat([{ text: `${earlier}\n\nOpening ${"word ".repeat(40)}`, hang: true }], {
    columns: 140,
  });
  terminal.enter("go");
  terminal.type(`typed ${"数据".repeat(20)}`);
  await terminal.shows(/Opening[\s\S]*typed (数据){20}/);
  terminal.resize(40);
  await terminal.shows(/Opening( word){6}\n/);
  terminal.resize(90);
  await terminal.shows(/Opening( word){16}\n/);
  terminal.model.release();
  await terminal.shows("trace");
  expect(
    ["Line 39.", "Opening", "word", "typed", "Working", "default ·"].map((part) =>
      count(terminal.text(), part),
    ),
  ).toEqual([1, 1, 40, 1, 0, 1]);
});

test("Ctrl+C cancels only the turn and keeps its text; when idle it ends the session", async () => {
  const terminal = await chat([{ text: "So far", hang: true }, "Again."], {}, { limits: { session_usd: 5 } });
  terminal.enter("go");
  await terminal.shows(/So far[\s\S]*\$0\.00 \/ \$5\.00 \(\$0\.\d+ reserved\)/);
  terminal.press("C-c");
  await terminal.shows(/So far\n\nCancelled\./);
  terminal.enter("more");
  await terminal.shows(/Again\.\n\nEstimated.*\n\n›\n/);
  terminal.press("C-c");
  await terminal.shows("exit 0");
  expect(await terminal.store.finalizations.counts()).toMatchObject({ pending: 1 });
});

test("requests are answered one by one, each with a short line", async () => {
  const terminal = await chat([{ toolCalls: [write("a.txt"), write("b.txt")] }, "Done."]);
  terminal.enter("write");
  await terminal.shows(/\+hello[\s\S]*\[y\] approve once[\s\S]*1 more/);
  terminal.enter("yes");
  await terminal.shows(/Approved write_file[\s\S]*Approval needed[\s\S]*\[n\] deny/);
  terminal.enter("n one is enough");
  await terminal.shows("Done.");
  expect(["a.txt", "b.txt"].map((name) => existsSync(join(terminal.cwd, name)))).toEqual([true, false]);
  expect(terminal.model.requests[1].last.text).toContain("one is enough");
  // Kept for this process, so that a gateway does not run the call in its own environment.
  const [session] = await terminal.store.sessions.list({ limit: 1 });
  expect((await terminal.store.runs.lastWorked(session.id)).sender.worker).toBeDefined();
});

test("one key answers a request", async () => {
  const terminal = await chat([{ toolCalls: [write("a.txt"), write("b.txt")] }, "Done."]);
  terminal.enter("write");
  await terminal.shows(/Ctrl\+O approves[\s\S]*1 more/);
  terminal.press("C-o");
  await terminal.shows(/Approved write_file[\s\S]*Approval needed[\s\S]*Ctrl\+X denies/);
  terminal.press("C-x");
  await terminal.shows("Done.");
  expect(["a.txt", "b.txt"].map((name) => existsSync(join(terminal.cwd, name)))).toEqual([true, false]);
});

test("a message that begins with an answer's key approves nothing, and a bare exit leaves", async () => {
  const terminal = await chat([{ toolCalls: [write("a.txt")] }, "As you wish."]);
  terminal.enter("write");
  await terminal.shows("[y]");
  terminal.type("y");
  terminal.enter("ou should not");
  await terminal.shows("As you wish.");
  expect(terminal.model.requests[1].last.text).toBe("you should not");
  expect(existsSync(join(terminal.cwd, "a.txt"))).toBe(false);
  terminal.enter("exit");
  await terminal.shows("exit 0");
});

test("keys that continue a message, or are pasted, answer no request", async () => {
  const terminal = await chat([{ toolCalls: [write("a.txt")], hang: true }, "As you wish."]);
  terminal.enter("write");
  terminal.type("onl");
  await terminal.model.received();
  terminal.model.release();
  await terminal.shows("Approval needed");
  terminal.type("y 3");
  await terminal.shows("› only 3");
  terminal.press("C-u");
  await terminal.shows("[y]");
  terminal.paste("y");
  terminal.press("Enter");
  await terminal.shows("As you wish.");
  expect(existsSync(join(terminal.cwd, "a.txt"))).toBe(false);
});

test("a paste is one message, Tab completes, and the history outlasts the chat", async () => {
  const terminal = await chat(["Read."], { cwd: tempFolder({ "docs/plan.md": "" }) });
  terminal.paste("first line\n/exit\nsee do");
  terminal.press("Tab");
  await terminal.shows("see docs/");
  terminal.press("Tab");
  await terminal.shows("see docs/plan.md");
  terminal.press("Enter");
  await terminal.shows(IDLE);
  expect(terminal.model.requests[0].last.text).toContain("first line\n/exit\nsee docs/plan.md");
  terminal.type("/ex");
  terminal.press("Tab");
  await terminal.shows("› /exit");
  terminal.press("Enter");
  await terminal.shows("exit 0");

  const next = openTerminal(terminal.home, { cwd: terminal.cwd });
  await next.shows(/Athar: Read\.[\s\S]*default · /);
  next.press("Up");
  await next.shows("› first line\n  /exit\n");
});

test("a turn and a decision from another surface are shown", async () => {
  const terminal = await chat([{ toolCalls: [write("a.txt")] }, "Written."]);
  const { store } = terminal;
  const [session] = await store.sessions.list({ limit: 1 });
  await sendMessage(store, session.id, { text: "from my phone" }, PHONE);
  await terminal.shows(/From telegram:\n› from my phone[\s\S]*\[y\]/);
  await decide(store, (await store.calls.waiting())[0].id, { type: "approve" }, PHONE);
  await terminal.shows(/approved by telegram:1 on telegram[\s\S]*Written\./);
  expect(terminal.text()).not.toContain("[y]");
});

test("the cost line changes while workers are active, and is final after their synthesis", async () => {
  const finish: Record<string, (text: string) => void> = {};
  const terminal = await chat(({ last, tools }) => {
    if (!tools.includes("delegate"))
      return new Promise((resolve) => (finish[last.text.includes("alpha") ? "a" : "b"] = resolve));
    if (last.text.includes("Found.")) return "The synthesis.";
    return last.role === "tool"
      ? "Started."
      : { toolCalls: [{ name: "delegate", args: { tasks: ["alpha", "beta"], background: true } }] };
  });
  terminal.enter("research");
  await terminal.shows(/so far: .*delegated \$0\.00 .*\n.* 2 workers active/);
  await terminal.model.received(4);
  finish.a("Found.");
  await terminal.shows(/so far: .*delegated \$0\.0+[1-9].*\n.* 1 worker active/);
  finish.b("Found.");
  await terminal.shows(/The synthesis\.\n\nEstimated cost: .*\n\n›/);
  expect(count(terminal.text(), "Estimated cost")).toBe(1);
});

test("a turn that met a limit goes on with /resume once the limit is raised", async () => {
  const terminal = await chat(["Affordable."], {}, { limits: { task_usd: 0.0001 } });
  terminal.enter("go");
  await terminal.shows(/Stopped at the task limit[\s\S]*\/resume goes on/);
  await athar(terminal.home, ["config", "set", "limits.task_usd", "1"]);
  terminal.enter("/resume");
  await terminal.shows("Affordable.");
});

test("an idle chat reads ended sessions into memory", async () => {
  const terminal = await chat(["Noted.", { json: { facts: [] } }], {}, { roles: {} });
  terminal.enter("I always write my tests first");
  await terminal.shows(IDLE);
  terminal.enter("/new");
  await expect.poll(() => terminal.store.finalizations.counts()).toMatchObject({ done: 1 });
});

test("with a corrupt database, a person at the terminal is told and can go on", async () => {
  const model = await modelServer(["Still here."]);
  const home = tempHome({ config: { ...model.config, limits: { day_usd: 1 } } });
  writeFileSync(home.databaseFile, "garbage ".repeat(999));
  const terminal = openTerminal(home);
  await terminal.shows(/nothing is being saved[\s\S]*default · /);
  terminal.enter("hello");
  await terminal.shows(IDLE);
  terminal.press("C-d");
  await terminal.shows("exit 0");
  expect(readFileSync(home.databaseFile, "utf8")).toBe("garbage ".repeat(999));
});

test("at a terminal, deleting a session names it and asks first", async () => {
  const home = tempHome();
  const { session_id } = (await athar(home, ["run", "the audit", "--json"], { cwd: tempFolder() })).json;
  const terminal = openTerminal(home, { args: ["sessions", "delete", session_id[0]] });
  await terminal.shows('Delete "the audit" for good');
  terminal.press("Enter");
  await terminal.shows("Nothing was deleted.");
  expect((await athar(home, ["sessions", "list", "--json"])).json).toHaveLength(1);
});
