import type { JsonObject } from "../../store/json-filter.ts";
import type { AnyGraph } from "../hosted-graph.ts";
import type { Library } from "./library.ts";

export type GraphSchemas = Record<`${"input" | "output" | "state" | "config" | "context"}_schema`, unknown>;

/** An `Annotation` has no types at run time, so only its keys can be told. `messages` is what turns on chat in Studio. */
function keysOnly(keys: string | string[]): JsonObject {
  if (typeof keys === "string") return {};
  const field = (key: string): JsonObject =>
    key === "messages" ? { type: "array", items: { type: "object" }, langgraph_type: "messages" } : {};
  return { type: "object", properties: Object.fromEntries(keys.map((key) => [key, field(key)])) };
}

function attempt(convert: () => unknown): unknown {
  try {
    return convert();
  } catch {
    // JSON Schema cannot express every zod type.
    return undefined;
  }
}

export function schemasOf(graph: AnyGraph, schemas: Library["schemas"]): GraphSchemas {
  const state =
    attempt(() => schemas.getStateTypeSchema(graph)) ?? keysOnly(graph.streamChannelsAsIs as string[]);
  const context = attempt(() => schemas.getConfigTypeSchema(graph)) ?? null;
  return {
    input_schema: attempt(() => schemas.getInputTypeSchema(graph)) ?? state,
    output_schema:
      attempt(() => schemas.getOutputTypeSchema(graph)) ?? keysOnly(graph.outputChannels as string[]),
    state_schema: state,
    config_schema: context,
    context_schema: context,
  };
}
