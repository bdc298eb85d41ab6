import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ASK, giveModel } from "../model.ts";
import { prose } from "../prose.ts";
import type { Sandbox } from "../sandbox.ts";
import type { Server } from "../server.ts";
import { multiply } from "./seed.ts";

const TURNS_IN_SESSION = 5;

export const saying = (content: string): object => ({
  assistant_id: "agent",
  input: { messages: [{ role: "user", content }] },
});

/** A seeded home with its gateway running. */
export class Site {
  private spares: { thread_id: string }[] = [];
  /** The one session that really ran, which keeps all its checkpoints. */
  readonly session = randomUUID();
  server!: Server;

  private constructor(readonly sandbox: Sandbox) {}

  static async seed(sandbox: Sandbox, sessions: number): Promise<Site> {
    const site = new Site(sandbox);
    await giveModel(sandbox);
    site.server = await sandbox.serve();
    await site.call("POST /threads", { thread_id: site.session });
    for (let turn = 0; turn < TURNS_IN_SESSION; turn++) {
      await site.call(`POST /threads/${site.session}/runs/wait`, saying(`${ASK.research} ${prose(90)}`));
    }
    await site.call(`POST /v1/sessions/${site.session}/end`, {});
    for (let tries = 0; (await site.call("GET /v1/finalizations/counts")).done === 0; tries++) {
      if (tries === 100) throw new Error("The first session was not finalized.");
      await sleep(100);
    }
    await site.server.stop();
    await multiply(sandbox, sessions);
    site.server = await sandbox.serve(sandbox.project());
    return site;
  }

  /** `request` is a method and a path. @throws unless it succeeds */
  async send(request: string, body?: unknown): Promise<Response> {
    const [method, path] = request.split(" ");
    const response = await fetch(this.server.url + path, {
      method,
      headers: {
        "x-api-key": this.server.key ?? "",
        ...(body ? { "content-type": "application/json" } : {}),
      },
      body: body ? JSON.stringify(body) : undefined,
    });
    if (!response.ok) throw new Error(`${request} gave ${response.status}: ${await response.text()}`);
    return response;
  }

  async call(request: string, body?: unknown): Promise<ReturnType<typeof JSON.parse>> {
    return (await this.send(request, body)).json();
  }

  /** A seeded session that nothing has touched. */
  async spare(): Promise<string> {
    if (this.spares.length === 0) {
      const oldest = { sort_by: "updated_at", sort_order: "asc", select: ["thread_id"], limit: 500 };
      this.spares = await this.call("POST /threads/search", oldest);
    }
    return this.spares.shift()?.thread_id ?? "";
  }

  /** A seeded session that has just had one more turn. */
  async after(question: string): Promise<string> {
    const session = await this.spare();
    await this.call(`POST /threads/${session}/runs/wait`, saying(question));
    return session;
  }
}
