import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import manifest from "../../package.json" with { type: "json" };
import { withDeadline } from "../../store/deadline.ts";
import { reasonOf } from "../web/failure.ts";
import type { Launch } from "./launch.ts";
import type { ListedTool } from "./saved-list.ts";

export interface Connection {
  client: Client;
  tools: ListedTool[];
}

/** Starts or reaches a server and asks what it offers. A failure leaves no process behind. */
export async function connect(
  { target }: Launch,
  timeoutSeconds: number,
  stop: AbortSignal,
): Promise<Connection> {
  const transport =
    "url" in target
      ? new StreamableHTTPClientTransport(new URL(target.url), { requestInit: { headers: target.headers } })
      : new StdioClientTransport({ ...target, stderr: "pipe" });
  let complaint = "";
  if (transport instanceof StdioClientTransport) {
    transport.stderr?.on("data", (chunk) => {
      complaint = `${complaint}${chunk}`.slice(0, 2000);
    });
  }

  const client = new Client({ name: manifest.name, version: manifest.version });
  try {
    return await withDeadline(timeoutSeconds, stop, async (signal) => {
      await client.connect(transport, { signal });
      const offersTools = client.getServerCapabilities()?.tools;
      return { client, tools: offersTools ? (await client.listTools(undefined, { signal })).tools : [] };
    });
  } catch (error) {
    const reason = reasonOf(error);
    await transport.close();
    const lines = complaint.trim().split("\n");
    const said = lines.find((line) => /error\b/i.test(line)) ?? lines.at(-1);
    throw new Error(said ? `${reason}. It said: ${said.trim()}` : reason);
  }
}
