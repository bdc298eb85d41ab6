import { statSync, writeFileSync } from "node:fs";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { Store } from "../store/store.ts";
import { ON_SQLITE, tempHome, tempStore } from "./support/home.ts";

test("a failed transaction leaves the writes committed with it alone", async () => {
  const { store } = await tempStore();
  const results = await Promise.allSettled([
    store.sessions.create({ id: "a", origin: "cli" }),
    store.transaction(async (inside) => {
      await inside.sessions.create({ id: "b", origin: "cli" });
      throw new Error("no");
    }),
    store.sessions.create({ id: "c", origin: "cli" }),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect((await store.sessions.list({ limit: 9 })).map(({ id }) => id).sort()).toEqual(["a", "c"]);
});

test("another profile's session looks like a missing one", async () => {
  const { store, database } = await tempStore();
  const { id } = await store.sessions.create({ origin: "cli" });
  expect((await store.sessions.resolve(id.slice(0, 6))).id).toBe(id);
  await expect(new Store(database, "work").sessions.resolve(id)).rejects.toThrow("session not found");
});

test("the database is private and fully synchronous", async () => {
  const { home, database } = await tempStore(ON_SQLITE);
  expect(statSync(home.databaseFile).mode & 0o777).toBe(0o600);
  expect(statSync(home.path).mode & 0o777).toBe(0o700);
  const { rows } = await sql`select * from pragma_synchronous`.execute(database.sql);
  expect(rows).toEqual([{ synchronous: 2 }]);
});

test("a corrupt or newer database is refused with the cure", async () => {
  const corrupt = tempHome(ON_SQLITE);
  writeFileSync(corrupt.databaseFile, "not a database, but long enough to have a header".repeat(9));
  await expect(corrupt.openDatabase()).rejects.toThrow(/is corrupt. Restore a backup/);

  const { home, database } = await tempStore();
  await sql`insert into migrations values (999)`.execute(database.sql);
  await expect(home.openDatabase()).rejects.toThrow(/Upgrade Athar/);
});
