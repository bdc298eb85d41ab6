import type { FastifySchema, FastifySerializerCompiler } from "fastify";
import type * as z from "zod";
import { toWire } from "../../runs/wire.ts";

/** Route options for an answer that holds graph state. `response` documents it; the state's messages go out flat. */
export function onWire<Schema extends FastifySchema>(
  schema: Schema,
  response: z.ZodType,
): { schema: Schema; serializerCompiler: FastifySerializerCompiler<unknown> } {
  return { schema: { ...schema, response: { 200: response } }, serializerCompiler: () => toWire };
}
