import { once } from "node:events";
import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { isIP, type Socket } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import { connect, type TLSSocket } from "node:tls";
import { Failure } from "./failure.ts";

/** A TLS connection to `url` through a proxy, which learns the host and nothing else. @throws Failure */
export async function tunnel(
  proxy: URL,
  url: URL,
  timeout: number,
  signal?: AbortSignal,
): Promise<TLSSocket> {
  const path = `${url.hostname}:${url.port || 443}`;
  const login = Buffer.from(percentDecoded(`${proxy.username}:${proxy.password}`)).toString("base64");
  const headers = { host: path, ...(proxy.username && { "proxy-authorization": `Basic ${login}` }) };
  const request = proxy.protocol === "https:" ? secureRequest : plainRequest;
  // Otherwise Node would check an https:// proxy's certificate against the Host header.
  const servername = nameOf(proxy).servername ?? "";
  const asked = request(proxy.origin, {
    method: "CONNECT",
    path,
    headers,
    servername,
    timeout,
    signal,
    agent: false,
  });
  asked.on("timeout", () => asked.destroy(new Error("no answer")));
  try {
    const [{ statusCode }, socket] = (await once(asked.end(), "connect")) as [IncomingMessage, Socket];
    if (statusCode === 200) return connect({ socket: socket.setTimeout(0), ...nameOf(url) });
    socket.destroy();
    throw new Error(`HTTP ${statusCode}`);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Failure(`could not reach ${url.origin} through HTTPS_PROXY (${code ?? message})`, {
      unbilled: true,
    });
  }
}

function nameOf({ hostname }: URL): { host: string; servername?: string } {
  const host = hostname.replace(/^\[|\]$/g, "");
  return { host, servername: isIP(host) ? undefined : host };
}
