import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { tempAthar } from "../support/athar.ts";
import { athar } from "../support/cli.ts";
import { tempFolder, tempHome } from "../support/home.ts";

test("a backup taken during writes is consistent, and restores sessions, search and memory but no keys", async () => {
  const { home, store, say } = await tempAthar({ config: { plan: "never" }, dotenv: { KEY: "do-not-copy" } });
  writeFileSync(join(home.profileFolder("default"), "MEMORY.md"), "- أحب الشاي\n");
  await say("about quokkas");
  const file = join(tempFolder(), "it's نسخة.sqlite");
  let made;
  const backingUp = athar(home, ["backup", file]).then((result) => (made = result));
  while (!made) {
    await store.transaction(async (inside) => {
      for (const _ of [1, 2]) await inside.sessions.create({ origin: "pair" });
    });
  }
  expect(await backingUp).toMatchObject({ code: 0, stderr: expect.stringContaining("athar restore") });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file).includes("do-not-copy")).toBe(false);
  const copy = new Sqlite(file, { readonly: true });
  expect(copy.prepare("select count(*) % 2 from sessions where origin = 'pair'").pluck().get()).toBe(0);
  copy.close();

  const fresh = tempHome();
  expect(await athar(fresh, ["restore", file])).toMatchObject({ code: 0 });
  expect((await athar(fresh, ["sessions", "recall", "quokkas", "--all"])).stdout).toContain("about quokkas");
  expect((await athar(fresh, ["config", "get", "plan"])).stdout).toBe("never\n");
  expect(readFileSync(join(fresh.profileFolder("default"), "MEMORY.md"), "utf8")).toBe("- أحب الشاي\n");
});

test("neither command overwrites anything", async () => {
  const home = tempHome({ config: { plan: "never" } });
  const folder = tempFolder({ "notes.txt": "mine" });
  const run = (where, ...args: string[]) => athar(where, args, { cwd: folder });
  expect(await run(home, "backup", "notes.txt")).toMatchObject({ code: 2 });
  expect(await run(home, "backup", "copy")).toMatchObject({ code: 0 });
  expect(await run(home, "restore", "copy")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has a database"),
  });

  const other = tempHome({ config: { plan: "always" } });
  expect(await run(other, "restore", "notes.txt")).toMatchObject({ code: 2 });
  expect(existsSync(other.databaseFile)).toBe(false);
  expect((await run(other, "restore", "copy", "--json")).json.kept).toEqual([
    expect.stringContaining("config.yaml"),
  ]);
  expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("mine");
});
