import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as LangGraph from "@langchain/langgraph";
import type * as Schemas from "@langchain/langgraph/zod/schema";
import { messageOf, UsageError } from "../../store/errors.ts";
import type { AnyGraph } from "../hosted-graph.ts";
import type { GraphEntry } from "./project-file.ts";

/** Why a factory is being called, in the words of the SDK's `ServerRuntime`. */
export type Access = "threads.create_run" | "threads.read" | "threads.update" | "assistants.read";

/** The parts of LangGraph that only work with graphs from the same copy of it. */
export type Library = Pick<typeof LangGraph, "Command" | "Send"> & { schemas: typeof Schemas };

export interface LoadedGraph {
  name: string;
  description?: string;
  /** A factory is called for each use; anything else was compiled once. */
  compiled(config: object, access: Access, context?: unknown): Promise<AnyGraph>;
  libraryOf(graph: AnyGraph): Promise<Library>;
}

function compile(exported: unknown, name: string): AnyGraph {
  const value = Object(exported);
  // `createAgent()` wraps its graph.
  const compiled = [value.graph, value].find((candidate) => candidate?.lg_is_pregel);
  if (compiled) return compiled;
  if (typeof value.compile === "function") return value.compile();
  throw new UsageError(
    `The graph "${name}" is not a graph, a builder, an agent, or a function that returns one.`,
  );
}

/** The project's LangGraph has an ES module build and a CommonJS one, and the graph may come from either. */
async function findLibrary(file: string, graph: AnyGraph): Promise<Library> {
  const require = createRequire(file);
  const manifest = require.resolve("@langchain/langgraph/package.json");
  const { exports } = require(manifest);
  const imported = (entry: string): Promise<unknown> => {
    const target = exports[entry].import;
    return import(pathToFileURL(join(dirname(manifest), target.default ?? target)).href);
  };
  const modules = (await imported(".")) as typeof LangGraph;
  if (graph instanceof Object.getPrototypeOf(Object.getPrototypeOf(modules.CompiledStateGraph))) {
    return { ...modules, schemas: (await imported("./zod/schema")) as typeof Schemas };
  }
  return { ...require("@langchain/langgraph"), schemas: require("@langchain/langgraph/zod/schema") };
}

async function importExport({ name, file, exported }: GraphEntry): Promise<unknown> {
  const module = await import(pathToFileURL(file).href).catch((error: unknown) => {
    const cure = /Cannot find (package|module)/.test(messageOf(error))
      ? "\nAre the project's packages installed?"
      : "";
    throw new UsageError(`The graph "${name}" could not be loaded from ${file}: ${messageOf(error)}${cure}`);
  });
  // A file compiled to CommonJS has its exports under `default`.
  const exports = module.default?.__esModule ? module.default : { ...module.default, ...module };
  if (exports[exported] !== undefined) return exports[exported];
  throw new UsageError(`The graph "${name}" should be exported as "${exported}" by ${file}, but is not.`);
}

/** Lets `import` read TypeScript from now on, with the project's own compiler options. */
export async function enableTypeScript(tsconfig: string | false): Promise<void> {
  const [modules, commonJs] = await Promise.all([import("tsx/esm/api"), import("tsx/cjs/api")]);
  // The CommonJS hook takes this setting only from the environment.
  if (tsconfig) process.env.TSX_TSCONFIG_PATH = tsconfig;
  modules.register({ tsconfig });
  commonJs.register();
}

export async function loadGraph(entry: GraphEntry): Promise<LoadedGraph> {
  const { name, description, file } = entry;
  const exported = await importExport(entry);
  const fixed = typeof exported === "function" ? undefined : compile(exported, name);
  let library: Promise<Library> | undefined;
  return {
    name,
    description,
    async compiled(config, accessContext, context) {
      if (fixed) return fixed;
      const executionRuntime = accessContext === "threads.create_run" ? { context } : null;
      return compile(await (exported as CallableFunction)(config, { accessContext, executionRuntime }), name);
    },
    libraryOf(graph) {
      library ??= findLibrary(file, graph);
      return library;
    },
  };
}
