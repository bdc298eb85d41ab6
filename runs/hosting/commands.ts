import type { RunRequest } from "../../store/run.ts";
import type { Library } from "./library.ts";

type Target = string | { node: string; input?: unknown };

/** Builds a client's command from the graph's own copy of LangGraph, which knows a `Send` by its class. */
export function commandFor({ Command, Send }: Library, command: NonNullable<RunRequest["command"]>): unknown {
  const targets = [command.goto ?? []].flat() as Target[];
  return new Command({
    resume: command.resume,
    update: command.update as Record<string, unknown> | undefined,
    goto: targets.map((target) =>
      typeof target === "string" ? target : new Send(target.node, target.input),
    ),
  });
}
