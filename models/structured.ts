import * as z from "zod";
import { type Call, callModel } from "./call.ts";
import type { Meter } from "./meter.ts";
import type { PromptMessage, Reply } from "./prompt.ts";
import { parseObject } from "./reply.ts";
import { hasModel } from "./route.ts";

/** The outermost objects that are whole in `text`, last first: a model's conclusion follows its drafts. */
function objectsIn(text: string): unknown[] {
  const opened: number[] = [];
  const spans: [start: number, end: number][] = [];
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    // No JSON string spans lines, so a stray quote in prose spoils only its own.
    if (char === "\n") quoted = false;
    else if (char === '"') quoted = opened.length > 0 && !quoted;
    else if (quoted) at += char === "\\" ? 1 : 0;
    else if (char === "{") opened.push(at);
    else if (char === "}" && opened.length > 0) {
      const start = opened.pop() ?? 0;
      while ((spans.at(-1)?.[0] ?? -1) > start) spans.pop();
      spans.push([start, at + 1]);
    }
  }
  return spans.reverse().flatMap((span) => parseObject(text.slice(...span)) ?? []);
}

function read<T>(reply: Reply, schema: z.ZodType<T>): z.ZodSafeParseResult<T> | undefined {
  const candidates = [...objectsIn(reply.text), ...reply.toolCalls.map((call) => call.args)];
  const results = candidates.map((candidate) => schema.safeParse(candidate));
  return results.find((result) => result.success) ?? results[0];
}

/**
 * Asks for an object that fits `schema`, in words, so that any model can give it: alone, in a fence or amid prose.
 * Undefined when one correction does not get it either, or when the role has no model.
 */
export async function askStructured<T>(
  meter: Meter,
  { schema, ...call }: Call & { schema: z.ZodType<T> },
): Promise<T | undefined> {
  if (!hasModel(meter, call.role)) return undefined;
  const { $schema: _, ...shape } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const system = `${call.prompt.system}\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n${JSON.stringify(shape)}`;
  const ask = (...more: PromptMessage[]): Promise<Reply> =>
    callModel(meter, {
      ...call,
      prompt: { ...call.prompt, system, messages: [...call.prompt.messages, ...more] },
    });

  const reply = await ask();
  const result = read(reply, schema);
  if (result?.success || reply.finish === "refused") return result?.data;
  const fault = result ? z.prettifyError(result.error) : "It held no whole JSON object.";
  const corrected = await ask(
    { role: "assistant", text: reply.text, toolCalls: [] },
    { role: "user", text: `That reply could not be used.\n${fault}\nReply again with only the JSON object.` },
  );
  return read(corrected, schema)?.data;
}
