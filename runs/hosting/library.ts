import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Messages from "@langchain/core/messages";
import type * as LangGraph from "@langchain/langgraph";
import { Command, Send } from "@langchain/langgraph";
import * as schemas from "@langchain/langgraph/zod/schema";
import type { AnyGraph } from "../hosted-graph.ts";

/** The parts of LangGraph that only work with graphs from the same copy of it. */
export type Library = Pick<typeof LangGraph, "Command" | "Send"> & { schemas: typeof schemas };

export const OWN_LIBRARY: Library = { Command, Send, schemas };

/** Imports the ES module build of a package's entry, as the file `from` would find it. */
function importFrom<Module>(from: string, name: string, entry: string): Promise<Module> {
  const require = createRequire(from);
  const manifest = require.resolve(`${name}/package.json`);
  const target = require(manifest).exports[entry].import;
  return import(pathToFileURL(join(dirname(manifest), target.default ?? target)).href);
}

/**
 * Stored messages come back in Athar's classes. Recent versions of LangChain let `instanceof` see through that,
 * and older ones are taught to here, or a graph's check for an `AIMessage` would quietly be false.
 */
export function recogniseOurMessages(messages: typeof Messages): void {
  for (const name of ["BaseMessage", "AIMessage", "HumanMessage", "SystemMessage", "ToolMessage"] as const) {
    const kind = messages[name];
    if (Object.hasOwn(kind, Symbol.hasInstance)) continue;
    Object.defineProperty(kind, Symbol.hasInstance, {
      value(this: unknown, candidate: unknown): boolean {
        return this === kind
          ? kind.isInstance(candidate)
          : Function.prototype[Symbol.hasInstance].call(this, candidate);
      },
    });
  }
}

/** A project that uses `createAgent()` may have LangGraph only as a dependency of `langchain`. */
function locateLangGraph(file: string): string | undefined {
  const manifestOf = (name: string, from: string): string | undefined => {
    try {
      return createRequire(from).resolve(`${name}/package.json`);
    } catch {
      return undefined;
    }
  };
  return (
    manifestOf("@langchain/langgraph", file) ??
    manifestOf("@langchain/langgraph", manifestOf("langchain", file) ?? file)
  );
}

/** Finds the copy of LangGraph that made `graph`, among the project's ES module and CommonJS builds. */
export async function adoptLibrary(file: string, graph: AnyGraph): Promise<Library> {
  const langGraphAt = locateLangGraph(file);
  if (!langGraphAt) return OWN_LIBRARY;
  const { CompiledStateGraph } = await importFrom<typeof LangGraph>(langGraphAt, "@langchain/langgraph", ".");
  const Pregel = Object.getPrototypeOf(Object.getPrototypeOf(CompiledStateGraph));
  const load = async <Module>(name: string, entry: string): Promise<Module> =>
    graph instanceof Pregel
      ? importFrom(langGraphAt, name, entry)
      : createRequire(langGraphAt)(name + entry.slice(1));

  recogniseOurMessages(await load("@langchain/core", "./messages"));
  const theirs = await load<typeof LangGraph>("@langchain/langgraph", ".");
  return {
    Command: theirs.Command,
    Send: theirs.Send,
    schemas: await load("@langchain/langgraph", "./zod/schema"),
  };
}
