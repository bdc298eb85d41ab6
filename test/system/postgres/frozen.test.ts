import { expect, onTestFinished, test, vi } from "vitest";
import { StorageError } from "../../../store/errors.ts";
import { lockName } from "../../../store/named-lock.ts";
import { Store } from "../../../store/store.ts";
import { tempStore } from "../../support/home.ts";

vi.hoisted(() => {
  process.env.ATHAR_LEASE_MS = "6000";
});

test("a process that falls silent holding a lock loses it, and what it had written", async () => {
  const { home, store } = await tempStore();
  const other = new Store(await home.openDatabase(), "default");
  onTestFinished(() => other.database.close());

  const silent = store.transaction(async (inside) => {
    await lockName(inside, "spend");
    await inside.sessions.create({ id: "late", origin: "cli" });
    // It says nothing more until the other has had the lock, which takes several of that one's timeouts.
    await other.transaction(async (theirs) => {
      await lockName(theirs, "spend");
      await theirs.sessions.create({ id: "in time", origin: "cli" });
    });
  });
  await expect(silent).rejects.toThrow(StorageError);
  expect((await store.sessions.list({ limit: 9 })).map(({ id }) => id)).toEqual(["in time"]);
});
