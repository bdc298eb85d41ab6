import { realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveInWorkspace } from "../../tools/files/paths.ts";
import { gatherCorpus, SEARCH_LIMITS } from "../../tools/files/search/corpus.ts";
import { Pace } from "../../tools/files/search/pace.ts";
import { Walker } from "../../tools/files/walk.ts";
import { searchFiles } from "../../tools/search-files.ts";
import { PRIVATE_KEY, pdfOf, wordOf, workspaceAt, workspaceWith } from "./support.ts";

const filesIn = (result: string) => [...result.matchAll(/^([^\t\n]+):\d+/gm)].map((match) => match[1]);

test.each([
  ["What is the default body limit?", "1048576"],
  ["What is the default keep-alive timeout?", "72000"],
  ["How long is a major release supported?", "six months"],
  ["What is the maximum length of a URL parameter?", "maxParamLength"],
])("Fastify's docs answer: %s", async (query, answer) => {
  const { call } = workspaceAt(realpathSync("node_modules/fastify/docs"));
  expect((await call(searchFiles, { query })).split("\n\n")[0]).toContain(answer);
});

test("a passage comes with its file, lines and headings, however the file was saved", async () => {
  const text =
    "# Shop\nWelcome.\n\n## Refunds\n```sh\n# not a heading\n```\nPaid in 14 days.\n\n## Hours\nAll day.\n";
  for (const saved of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    const result = await workspaceWith({ "my notes.md": saved }).call(searchFiles, {
      query: "When is a refund paid?",
    });
    expect(result).toBe(
      "my notes.md:4-8 (Shop > Refunds)\n4\t## Refunds\n5\t```sh\n6\t# not a heading\n7\t```\n8\tPaid in 14 days.",
    );
  }
});

test("any script, identifiers, file names and documents are found", async () => {
  const { call } = workspaceWith({
    "ar.txt": "حفظ أَحْمَد البيانات",
    "zh.txt": "我们的数据库很大，猫也很大。",
    "ru.txt": "Резервная копия базы данных",
    "fr.txt": "Le café est fermé",
    "code.ts": "const maxRetryCount = parseHTTPHeader(user_agent);",
    "invoices.csv": "1,2",
    "lease.pdf": pdfOf("Cover", "The deposit is 900"),
    "memo.docx": wordOf("<w:p><w:r><w:t>Holiday rota</w:t></w:r></w:p>"),
  });
  const expected = {
    "ar.txt": ["احمد", "بيانات"],
    "zh.txt": ["数据库", "猫"],
    "ru.txt": ["данных", "база"],
    "fr.txt": ["cafe"],
    "code.ts": ["retry count", "max_retry_count", "http", "userAgent", "maxretrycount("],
    "invoices.csv": ["invoice"],
    "lease.pdf": ["deposit"],
    "memo.docx": ["holidays"],
  };
  for (const [file, queries] of Object.entries(expected)) {
    for (const query of queries) expect(filesIn(await call(searchFiles, { query })), query).toEqual([file]);
  }
  expect(await call(searchFiles, { query: "deposit" })).toContain("(Page 2)");
  expect(await call(searchFiles, { query: "Where is the zebra?" })).toMatch(/^No match/);
  expect(await call(searchFiles, { query: "zebra giraffe deposit" })).toContain("only some of the words");
});

test("nested .gitignore files apply, and those above the workspace do not", async () => {
  const names = [
    "a.md",
    "a.log",
    "out/a.md",
    "sub/keep.log",
    "sub/local.md",
    "local.md",
    "sub/out/a.md",
    "node_modules/a.md",
  ];
  const { root } = workspaceWith({
    ".gitignore": "*\n",
    "w/.gitignore": "\ufeff*.log\r\nout/\r\n[z-a\r\n",
    "w/sub/.gitignore": "!keep.log\n/local.md\n!out/\n",
    ...Object.fromEntries(names.map((name) => [`w/${name}`, "needle"])),
  });
  const { call } = workspaceAt(join(root, "w"));
  const found = async (path?: string) => filesIn(await call(searchFiles, { query: "needle", path })).sort();
  expect(await found()).toEqual(["a.md", "local.md", "sub/keep.log", "sub/out/a.md"]);
  expect(await found("sub")).toEqual(["sub/keep.log", "sub/out/a.md"]);
  for (const path of ["out", "node_modules"]) expect(await found(path)).toEqual([`${path}/a.md`]);
  expect(await found("a.log")).toEqual(["a.log"]);
});

test("secrets are never searched", async () => {
  const { call } = workspaceWith({ ".env": "A=hunter2", ".ssh/notes": "hunter2", deploy: PRIVATE_KEY });
  expect(await call(searchFiles, { query: "hunter2" })).toMatch(/^No match/);
  expect(await call(searchFiles, { query: "hunter2 deploy", path: "deploy" })).toMatch(/^No match/);
  await expect(call(searchFiles, { query: "hunter2", path: ".env" })).rejects.toThrow("never searched");
});

test("in the user's home folder, programs' hidden state is left out", async () => {
  const { root, call } = workspaceWith({ ".config/app/session": "needle", "notes/.todo": "needle" });
  vi.stubEnv("HOME", root);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(filesIn(await call(searchFiles, { query: "needle" }))).toEqual(["notes/.todo"]);
});

test("edits, new files and deletions are seen at once", async () => {
  const { root, call } = workspaceWith({ "a.md": "apple" });
  for (const word of ["apple", "mango", "lemon"]) {
    writeFileSync(join(root, "a.md"), word);
    expect(await call(searchFiles, { query: word })).toBe(`a.md:1\n1\t${word}`);
  }
  writeFileSync(join(root, "b.md"), "lemon");
  rmSync(join(root, "a.md"));
  expect(filesIn(await call(searchFiles, { query: "lemon" }))).toEqual(["b.md"]);
});

test("a match deep in a long line or a long list is shown, briefly", async () => {
  const filler = "lorem ipsum ".repeat(20_000);
  const { call } = workspaceWith({
    "a.txt": `${filler}needle ${filler}`,
    "b.txt": `${"x\n".repeat(300)}needle\n`,
  });
  const result = await call(searchFiles, { query: "needle", path: "a.txt" });
  expect(result).toContain("needle");
  expect(result.length).toBeLessThan(1500);
  expect(await call(searchFiles, { query: "needle", path: "b.txt" })).toContain("301\tneedle");
});

test("documents that could not be read are named", async () => {
  const { call } = workspaceWith({
    "a.pdf": "broken",
    "b.txt": Buffer.from("x", "utf16le"),
    program: Buffer.alloc(9),
  });
  expect(await call(searchFiles, { query: "needle" })).toMatch(/Not searched.*: b.txt, a.pdf\.\]$/);
});

test("each limit leaves the deepest files out, and says so", async () => {
  const { context } = workspaceWith({ "a/b/deep.md": "x", "top.md": "x" });
  const gather = async (limits: object) => {
    const walker = new Walker(context);
    const entries = walker.descendants(walker.entryAt(resolveInWorkspace(".", context)));
    const { files, partial } = await gatherCorpus(entries, new Pace(context.signal), {
      ...SEARCH_LIMITS,
      ...limits,
    });
    return [partial, ...files.map(({ entry }) => entry.relative)];
  };
  expect(await gather({ indexingMs: -1 })).toEqual([true]);
  expect(await gather({ entries: 2 })).toEqual([true, "top.md"]);
  expect(await gather({ indexBytes: 1 })).toEqual([true, "top.md"]);
  expect(await gather({})).toEqual([false, "top.md", "a/b/deep.md"]);
});

test("a cancelled search stops, and spoils nothing for the next", async () => {
  const { context, call } = workspaceWith({ "a.md": "needle" });
  const cancelled = { ...context, signal: AbortSignal.abort(new Error("cancelled")) };
  await expect(searchFiles.run({ query: "needle" }, cancelled, { id: "call" })).rejects.toThrow("cancelled");
  expect(filesIn(await call(searchFiles, { query: "needle" }))).toEqual(["a.md"]);
});
