import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Client } from "@langchain/langgraph-sdk";

interface Load {
  cpuMs: number;
  /** The longest that the event loop went without a turn. */
  stallMs: number;
}

/** Sends a child process a message and waits for its answer. */
export function ask<Answer>(child: ChildProcess, question: string | object): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const died = (): void => reject(new Error("A process ended before it answered."));
    child.once("exit", died).once("message", (answer) => {
      child.off("exit", died);
      resolve(answer as Answer);
    });
    child.send(question);
  });
}

/** One simulated user. An SDK client allows only four requests at once, so users cannot share one. */
export function newUser({ url, key }: { url: string; key?: string }): Client {
  return new Client({ apiUrl: url, apiKey: key ?? null, callerOptions: { maxRetries: 0 } });
}

/** A server in a process of its own, with probe.cjs inside. */
export class Server {
  private constructor(
    private readonly child: ChildProcess,
    readonly url: string,
    readonly key?: string,
  ) {}

  /** Ready once it has written its address to standard error. */
  static async start(
    [script = "", ...args]: string[],
    options: { cwd: string; env: NodeJS.ProcessEnv; key?: string; flags?: string[] },
  ): Promise<Server> {
    const { cwd, env, key, flags = [] } = options;
    const execArgv = ["--expose-gc", "--require", join(import.meta.dirname, "probe.cjs"), ...flags];
    const child = fork(script, args, { cwd, env, execArgv, stdio: ["ignore", "ignore", "pipe", "ipc"] });
    let said = "";
    const url = await new Promise<string>((resolve, reject) => {
      child.once("close", () => reject(new Error(`${script} did not start:\n${said}`)));
      child.stderr?.on("data", (text) => {
        said = (said + text).slice(-4000);
        const address = /http:\/\/127\.0\.0\.1:\d+/.exec(said)?.[0];
        if (address) resolve(address);
      });
    });
    return new Server(child, url, key);
  }

  /** What the server went through while `work` ran. */
  async during(work: () => Promise<unknown>): Promise<Load> {
    await ask(this.child, "watch");
    await work();
    return ask(this.child, "report");
  }

  /** After a full collection. */
  memory(): Promise<{ heapMb: number; rssMb: number }> {
    return ask(this.child, "memory");
  }

  async stop(): Promise<void> {
    if (!this.child.connected) return;
    this.child.disconnect();
    await once(this.child, "exit");
  }
}
