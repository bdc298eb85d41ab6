import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { collect } from "../support/serving.ts";
import { hello, names, tempGate, tempHosting } from "./hosting.ts";

function open(url: string, key: string) {
  return once(get(url, { headers: { "x-api-key": key } }), "response").then(
    ([response]) => response as IncomingMessage,
  );
}

test("a stream resumed after any event gives exactly the rest", async () => {
  const { client, thread } = await tempHosting();
  const streamMode = ["values", "messages", "messages-tuple", "custom", "debug"] as const;
  const whole = await collect(
    client.runs.stream(thread, "chat", { input: hello, streamMode: [...streamMode] }),
  );
  const withIds = whole.slice(0, -1);
  expect(withIds.map(({ id }) => id)).toEqual(withIds.map((_, n) => `${n}`));
  const { run_id } = whole[0].data;
  await client.runs.wait(thread, "chat", { input: hello });
  for (let last = -1; last < withIds.length; last++) {
    const rest = await collect(client.runs.joinStream(thread, run_id, { lastEventId: `${last}` }));
    expect(rest.slice(0, -1)).toEqual(withIds.slice(last + 1));
    expect(rest.at(-1).event).toBe("end");
  }
  expect(names(await collect(client.runs.joinStream(thread, run_id, { streamMode: "custom" })))).toEqual([
    "metadata",
    "custom",
    "end",
  ]);
});

test("a reader that has stopped reading holds little and delays nobody", async () => {
  const { app, client, thread, url, key } = await tempHosting();
  const { run_id } = await client.runs.create(thread, "floods", {
    input: { events: 1500 },
    streamMode: "custom",
    afterSeconds: 0.1,
  });
  const seen = once(app.server, "request");
  const stalled = await open(`${url}/threads/${thread}/runs/${run_id}/stream`, key);
  const [, serverSide] = await seen;
  expect(await collect(client.runs.joinStream(thread, run_id))).toHaveLength(1502);
  expect(serverSide.writableEnded).toBe(false);
  expect(serverSide.writableLength).toBeLessThan(200_000);
  expect((await text(stalled)).match(/^event: custom$/gm)).toHaveLength(1500);
});

test("quiet replies get heartbeats, and are cut off when their key is revoked", async () => {
  const { client, thread, url, key, store } = await tempHosting();
  const { run_id } = await client.runs.create(thread, "steps", { input: {}, afterSeconds: 3600 });
  vi.useFakeTimers({ toFake: ["setInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const beating = setTimeout(() => {
    vi.advanceTimersByTime(5000);
    beating.refresh();
  }, 20);
  onTestFinished(() => clearTimeout(beating));
  const replies = await Promise.all(
    ["stream", "join"].map((end) => open(`${url}/threads/${thread}/runs/${run_id}/${end}`, key)),
  );
  const firstChunks = await Promise.all(replies.map((reply) => once(reply, "data")));
  expect(firstChunks.map(String)).toEqual([
    expect.stringMatching(/^: heartbeat\n\n/),
    expect.stringMatching(/^\n+$/),
  ]);
  const cut = Promise.all(replies.map((reply) => once(reply, "error")));
  await store.keys.revoke(String((await store.keys.list())[0]?.id));
  expect(await cut).toMatchObject([[{ code: "ECONNRESET" }], [{ code: "ECONNRESET" }]]);
});

test("a thread's stream follows each run live, and resumes from an id", async () => {
  const { client, thread } = await tempHosting();
  const gate = tempGate();
  const live: any[] = [];
  const following = (async () => {
    const streamMode = ["run_modes", "state_update"] as const;
    for await (const event of client.threads.joinStream(thread, {
      lastEventId: "-",
      streamMode: [...streamMode],
    }))
      live.push(event);
  })();
  await client.runs.create(thread, "gated", { input: gate.input, streamMode: "custom" });
  await client.runs.create(thread, "chat", { input: hello, streamMode: "updates" });
  await expect.poll(() => names(live)).toEqual(["metadata", "custom"]);
  gate.open();
  const all = [
    "metadata",
    "custom",
    "state_update",
    "metadata",
    "metadata",
    "updates",
    "state_update",
    "metadata",
  ];
  await expect.poll(() => names(live)).toEqual(all);

  const resumed: any[] = [];
  for await (const event of client.threads.joinStream(thread, { lastEventId: live[1].id })) {
    if (resumed.push(event) === 4) break;
  }
  expect(resumed).toEqual([live[3], live[4], live[5], live[7]]);
  await client.threads.delete(thread);
  await following;
});
