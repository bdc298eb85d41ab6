import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { loadGraph } from "../../runs/hosting/load-graph.ts";
import { readProjectFile } from "../../runs/hosting/project-file.ts";
import { readTextIfPresent } from "../../store/home.ts";
import { type HomeOptions, tempFolder } from "../support/home.ts";
import { tempServer } from "../support/server.ts";
import { clientOf } from "../support/serving.ts";

export const hello = { messages: [{ role: "user", content: "hello" }] };
export const said = (values: any) => values.messages.map((message: any) => message.content);
export const names = (events: { event: string }[]) => events.map(({ event }) => event);

/** A listening server in this process that works runs of the test graphs and, as "athar", of the agent. */
export async function tempHosting(options: HomeOptions = {}) {
  const graphs = await Promise.all(
    readProjectFile(join(import.meta.dirname, "graphs")).graphs.map(loadGraph),
  );
  const server = await tempServer({ ...options, graphs });
  server.athar.worker.serve();
  const url = await server.app.listen({ host: "127.0.0.1", port: 0 });
  const client = clientOf(url, server.key);
  onTestFinished(() => expect(server.logged).toEqual([]));
  return { ...server, url, client, thread: (await client.threads.create()).thread_id };
}

/** Steers one run of the `gated` graph. */
export function tempGate(text = "hello") {
  const gate = join(tempFolder(), "gate");
  return {
    input: { gate, messages: [{ role: "user", content: text }] },
    reached: () => expect.poll(() => readTextIfPresent(`${gate}.log`) ?? "").toContain("wait"),
    open: () => writeFileSync(gate, ""),
    visited: () => readFileSync(`${gate}.log`, "utf8").trim().split("\n"),
  };
}

/** Runs a background loop until the test ends. */
export function inBackground(loop: (stop: AbortSignal) => Promise<void>) {
  const stop = new AbortController();
  const ended = loop(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return ended;
  });
}
