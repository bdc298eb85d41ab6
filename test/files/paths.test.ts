import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { editFile } from "../../tools/edit-file.ts";
import { executesLater, isSecretFile } from "../../tools/files/sensitive.ts";
import { listFiles } from "../../tools/list-files.ts";
import { readFile } from "../../tools/read-file.ts";
import { searchFiles } from "../../tools/search-files.ts";
import type { Tool } from "../../tools/tool.ts";
import { writeFile } from "../../tools/write-file.ts";
import { tempFolder } from "../support/home.ts";
import { workspaceWith } from "./support.ts";

const tools = [listFiles, readFile, searchFiles, writeFile, editFile] as Tool[];
const argsFor = (path: string) => ({ path, query: "private", content: "x", old: "private", new: "x" });

test("no tool leaves the workspace", async () => {
  const outside = tempFolder({ "a.txt": "private", "deep/b.txt": "private" });
  const { root, call } = workspaceWith({ "in.txt": "public" }, { trusted: true });
  symlinkSync(join(outside, "a.txt"), join(root, "file"));
  symlinkSync(join(outside, "deep"), join(root, "folder"));
  symlinkSync(join(outside, "new/c.txt"), join(root, "dangling"));
  symlinkSync("dangling", join(root, "chain"));
  const paths = ["..", "../x", "~/x", join(outside, "a.txt"), `${root}-sibling/x`, "file", "folder/b.txt"];
  paths.push(
    "folder/new/x",
    "folder/../a.txt",
    "dangling",
    "chain",
    "missing/../file",
    "missing/../folder/x",
  );
  for (const tool of tools) {
    for (const path of paths) await expect(call(tool, argsFor(path)), path).rejects.toThrow("outside");
  }
  expect(await call(searchFiles, { query: "private" })).toMatch(/^No match in 1 file/);
  expect(readdirSync(outside)).toEqual(["a.txt", "deep"]);
});

test("absolute paths, odd names and links that stay inside work", async () => {
  const { root, call } = workspaceWith({ "مجلد جديد/..a b.txt": "found" });
  symlinkSync("مجلد جديد", join(root, "link"));
  for (const path of [join(root, "مجلد جديد/..a b.txt"), "link/..a b.txt", "./link/../link//..a b.txt"]) {
    expect(await call(readFile, { path })).toBe("1\tfound");
  }
});

test("Athar's home is refused and hidden inside a workspace", async () => {
  const { root, call } = workspaceWith({ "state/notes.md": "private", "a.md": "x" }, { homeInside: "state" });
  symlinkSync("state", join(root, "alias"));
  for (const tool of tools) {
    for (const path of ["state", "state/notes.md", "alias/new.md"]) {
      await expect(call(tool, argsFor(path))).rejects.toThrow("Athar's own home");
    }
  }
  expect(await call(searchFiles, { query: "private" })).toMatch(/^No match/);
  expect(await call(listFiles, {})).not.toContain("state");
});

test("a pipe, a loop of links and a NUL give errors, not hangs", async () => {
  const { root, call } = workspaceWith({ "a.md": "words" });
  execFileSync("mkfifo", [join(root, "pipe.md"), join(root, ".gitignore")]);
  symlinkSync("loop", join(root, "loop"));
  for (const tool of [readFile, writeFile, editFile] as Tool[]) {
    await expect(call(tool, argsFor("pipe.md"))).rejects.toThrow("is a pipe");
    await expect(call(tool, argsFor("loop"))).rejects.toThrow("loop of symbolic links");
    await expect(call(tool, argsFor("a\0b"))).rejects.toThrow("not a valid path");
  }
  expect(await call(searchFiles, { query: "words" })).toContain("a.md:1");
});

test("secrets are known by name", () => {
  const secret = [
    ".env",
    "app/.ENV.local",
    "prod.env",
    ".env.",
    "/u/.ssh",
    ".ssh/config",
    "tls/a.key",
    "id_ed25519",
  ];
  secret.push("C:\\u\\.aws\\credentials", "secrets.yaml", ".docker//./config.json", ".bash_history");
  const ordinary = [
    ".env.example",
    "id_rsa.pub",
    "environment.md",
    "src/secrets.ts",
    "keys.md",
    ".env/lib/a.py",
  ];
  expect(secret.filter((path) => !isSecretFile(path))).toEqual([]);
  expect(ordinary.filter(isSecretFile)).toEqual([]);
});

test("files that other programs run are known by name", () => {
  const run = [
    ".git",
    "sub/.git/hooks/pre-commit",
    ".GIT/config",
    ".g\u200cit/config",
    ".zshrc",
    ".husky/pre-push",
  ];
  run.push(".github/workflows/ci.yml", ".vscode/tasks.json", "/u/.config/fish/config.fish");
  expect(run.filter((path) => !executesLater(path))).toEqual([]);
  expect([".gitignore", "profile.md", "src/git/a.ts", ".github/README.md"].filter(executesLater)).toEqual([]);
});
