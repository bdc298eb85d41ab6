import { once } from "node:events";
import type { IncomingMessage } from "node:http";

const SILENCE_MS = 10_000;

/**
 * Returns the status of a POST, following no redirect. Not `fetch`, which keeps a connection that is still being
 * made after it is aborted, and so holds the CLI's exit for ten seconds when a collector's host is down.
 */
export async function postStatus(
  address: string,
  init: RequestInit | undefined,
  signal: AbortSignal,
): Promise<number> {
  const url = new URL(address);
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const headers = Object.fromEntries(new Headers(init?.headers));
  const sent = request(url, { method: "POST", headers, signal, timeout: SILENCE_MS });
  sent.on("timeout", () => sent.destroy(new Error("it did not answer in time")));
  const [response] = (await once(sent.end(init?.body), "response")) as [IncomingMessage];
  sent.on("error", () => {}).destroy();
  return response.statusCode ?? 0;
}
