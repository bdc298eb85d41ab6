import { expect, test } from "vitest";
import { tempHosting } from "./hosting.ts";

const LONG = "ع]".repeat(200_000);

test("a list too long for one piece arrives whole and in order, and a short one in a single piece", async () => {
  const { client, thread, url, key } = await tempHosting();
  const say = (id: string) =>
    client.runs.wait(id, "chat", { input: { messages: [{ role: "user", content: LONG }] } });
  const others = await Promise.all([1, 2].map(async () => (await client.threads.create()).thread_id));
  for (const id of [thread, thread, ...others]) await say(id);

  const states = await client.threads.getHistory(thread);
  expect(states.map(({ metadata }) => metadata?.step)).toEqual([4, 3, 2, 1, 0, -1]);
  expect(states[0]?.values).toEqual((await client.threads.getState(thread)).values);
  const found = await client.threads.search();
  expect(found.map(({ values }) => values.messages[0].content === LONG)).toEqual([true, true, true]);

  const history = (query: string) =>
    fetch(`${url}/threads/${thread}/history${query}`, { headers: { "x-api-key": key } });
  const [long, short] = [await history(""), await history("?limit=1")];
  expect([long, short].map(({ headers }) => headers.has("content-length"))).toEqual([false, true]);
  await Promise.all([long.json(), short.json()]);
});
