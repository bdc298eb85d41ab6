import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { Server } from "./server.ts";

const ROOT = resolve(import.meta.dirname, "..");
const ATHAR = join(ROOT, "dist/athar.js");

const open = new Set<Sandbox>();

/** A temporary folder with an Athar home and a workspace in it, and whatever was started there. */
export class Sandbox {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "athar-bench-")));
  readonly home = join(this.folder, "home");
  readonly workspace = join(this.folder, "workspace");
  /** Nothing is inherited: NODE_EXTRA_CA_CERTS alone triples `node -e 0`, which would flatter every ratio to it. */
  readonly env = { PATH: process.env.PATH, HOME: this.folder, ATHAR_HOME: this.home };
  private readonly endings: (() => Promise<unknown>)[] = [];

  static async use<T>(work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const sandbox = new Sandbox();
    mkdirSync(sandbox.workspace);
    open.add(sandbox);
    try {
      return await work(sandbox);
    } finally {
      await sandbox.close();
    }
  }

  /** For a benchmark that is interrupted: a seeded home is gigabytes. */
  static async closeAll(): Promise<void> {
    await Promise.all([...open].map((sandbox) => sandbox.close()));
  }

  private async close(): Promise<void> {
    for (const end of this.endings.splice(0).reverse()) await end();
    rmSync(this.folder, { recursive: true, force: true });
    open.delete(this);
  }

  onClose(end: () => Promise<unknown>): void {
    this.endings.push(end);
  }

  write(path: string, text: string): void {
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }

  configure(config: object): void {
    this.write("home/profiles/default/config.yaml", JSON.stringify(config));
  }

  /** Makes a project whose graph `turn` is the benchmark's five-node one, and returns its folder. */
  project(): string {
    const graph = JSON.stringify(join(import.meta.dirname, "graph.ts"));
    this.write(
      "project/graph.ts",
      `import { fiveNodeGraph } from ${graph};\nexport const graph = fiveNodeGraph().compile();`,
    );
    this.write("project/langgraph.json", JSON.stringify({ graphs: { turn: "./graph.ts:graph" } }));
    this.write("project/package.json", JSON.stringify({ type: "module" }));
    symlinkSync(join(ROOT, "node_modules"), join(this.folder, "project/node_modules"), "junction");
    return join(this.folder, "project");
  }

  /** Runs Node to its end, and returns the last megabyte of what it printed. @throws unless it succeeds */
  async node(args: string[], input?: string): Promise<string> {
    const child = spawn(process.execPath, args, {
      cwd: this.workspace,
      env: this.env,
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    child.stdin?.end(input);
    let [printed, complaint] = ["", ""];
    child.stdout?.on("data", (text) => (printed = (printed + text).slice(-1e6)));
    child.stderr?.on("data", (text) => (complaint += text));
    const [code] = await once(child, "close");
    if (code !== 0) throw new Error(`${args.join(" ")} ended with ${code}: ${complaint || printed}`);
    return printed;
  }

  athar(args: string[], input?: string): Promise<string> {
    return this.node([ATHAR, ...args], input);
  }

  /** The built gateway as it ships, with a key. */
  async serve(project?: string): Promise<Server> {
    const { key } = JSON.parse(await this.athar(["keys", "create", "--json"]));
    const command = [ATHAR, "serve", "--port", "0", ...(project ? ["--config", project] : [])];
    const server = await Server.start(command, { cwd: this.workspace, env: this.env, key });
    this.onClose(() => server.stop());
    return server;
  }
}
