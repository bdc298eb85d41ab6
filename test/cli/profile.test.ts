import { rmSync } from "node:fs";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { athar } from "../support/cli.ts";
import { tempHome } from "../support/home.ts";
import { livedInHome } from "../support/lived-in.ts";

test("a profile is made, used and shown, and the active one can be changed even after it is gone", async () => {
  const home = tempHome();
  const profile = (...args: string[]) => athar(home, ["profile", ...args]);
  expect(await profile("create", "../up")).toMatchObject({ code: 2 });
  expect(await profile("use", "work")).toMatchObject({ code: 2 });
  expect(await profile("create", "work")).toMatchObject({ code: 0 });
  expect(await profile("create", "work")).toMatchObject({ code: 2 });
  await profile("use", "work");
  expect((await profile("list", "--json")).json).toMatchObject([
    { id: "default", active: false },
    { id: "work", active: true },
  ]);
  expect((await profile("show", "--json")).json).toMatchObject({ id: "work", model: "offline" });
  rmSync(home.profileFolder("work"), { recursive: true });
  expect(await profile("use", "default")).toMatchObject({ code: 0 });
});

test("deleting a profile needs confirming, leaves no row of it in any table, and spares the others", async () => {
  const { home, first, tables, database, request } = await livedInHome();
  const profile = (...args: string[]) => athar(home, ["profile", ...args]);
  await profile("use", "first");
  expect(await profile("delete", "first")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect(await profile("delete", "default", "--yes")).toMatchObject({ code: 2 });
  expect((await first.request("GET /v1/sessions")).body).toHaveLength(2);

  expect(await profile("delete", "first", "--yes")).toMatchObject({ code: 0 });
  const left = Object.entries(await tables()).filter(
    ([name, rows]) => rows.length > 0 && !/^message_index_|migrations$/.test(name),
  );
  expect(Object.fromEntries(left)).toEqual({
    api_keys: [expect.objectContaining({ profile: "default" })],
  });
  const indexed = database.dialect === "sqlite" ? sql`message_index('zebra')` : sql`message_index`;
  expect((await sql`select 1 from ${indexed}`.execute(database.sql)).rows).toEqual([]);
  expect([home.profileNames(), home.activeProfile]).toEqual([["default", "second"], "default"]);
  expect((await first.request("GET /v1/sessions")).status).toBe(401);
  expect((await request("GET /v1/sessions")).status).toBe(200);
});
