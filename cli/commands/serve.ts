import { type Command, InvalidArgumentError } from "commander";
import { withAthar } from "../context.ts";
import type { ServeOptions } from "../serve.ts";

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a number up to 65535, or 0 for any free port.");
}

export function register(program: Command): void {
  program
    .command("serve")
    .description("run the gateway in the foreground: the HTTP API, schedules and channels")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--port <port>", "the port to listen on", port, 7420)
    .option("--config <langgraph.json>", "also host this project's graphs")
    .action((options: ServeOptions, command: Command) =>
      withAthar(command, async (context) => (await import("../serve.ts")).serve(context, options)).finally(
        () =>
          // A project's modules may have left timers or connections open.
          setTimeout(() => process.exit(), 100).unref(),
      ),
    );
}
