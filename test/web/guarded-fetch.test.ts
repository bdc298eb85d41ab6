import { expect, test, vi } from "vitest";
import { UsageError } from "../../store/errors.ts";
import { guardedFetch } from "../../tools/web/guarded-fetch.ts";

// No socket can open here. The stand-in for undici resolves the name as a connection would, and stops there.
vi.mock("node:dns", () => ({
  lookup: (host: string, _options: object, done: any) =>
    done(null, [{ address: host === "open.example" ? "93.184.216.34" : "10.0.0.7", family: 4 }]),
}));
vi.mock("undici", () => ({
  Agent: class {
    constructor(readonly options?: object) {}
  },
  fetch: (url: URL, { dispatcher, redirect }: any) =>
    new Promise((resolve, reject) => {
      const lookup = dispatcher.options?.connect.lookup;
      if (!lookup) return resolve({ redirect, checked: false });
      lookup(url.hostname, { all: true }, (cause: Error | null, checked: object) =>
        cause ? reject(new TypeError("fetch failed", { cause })) : resolve({ redirect, checked }),
      );
    }),
}));

test("the connection gets the addresses that were checked, and follows no redirect", async () => {
  expect(await guardedFetch("https://open.example", { redirect: "follow" }, [])).toEqual({
    redirect: "manual",
    checked: [{ address: "93.184.216.34", family: 4 }],
  });
});

test("a name that resolves to a private address is refused, unless it is listed", async () => {
  await expect(guardedFetch("https://inner.example", {}, [])).rejects.toThrow(UsageError);
  expect(await guardedFetch("https://inner.example", {}, ["inner.example"])).toMatchObject({
    checked: false,
  });
});
