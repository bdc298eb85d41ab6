import { type Call, callModel } from "../../models/call.ts";
import type { Meter } from "../../models/meter.ts";
import type { Prompt, Reply } from "../../models/prompt.ts";
import { Trace } from "../../traces/trace.ts";
import { type HomeOptions, tempStore } from "../support/home.ts";
import { modelServer } from "../support/model-server.ts";
import type { Wire } from "../support/model-wires.ts";
import type { Script } from "../support/scripted-model.ts";

export const HI: Prompt = { system: "Be brief.", messages: [{ role: "user", text: "hi" }], tools: [] };
export const LOOKUP = { name: "lookup", description: "Finds a word.", parameters: { type: "object" } };
export const BUSY = { status: 503, headers: { "retry-after": "0" } };

interface Options extends Omit<HomeOptions, "config"> {
  wire?: Wire;
  /** Laid over the scripted model's own configuration. */
  config?: object | ((url: string) => object);
}

/** A turn in progress, against a scripted model. */
export async function metered(script: Script, { wire, config, ...options }: Options = {}) {
  const model = await modelServer(script, wire);
  const extra = typeof config === "function" ? config(model.url) : config;
  const { store, profile, home } = await tempStore({ ...options, config: { ...model.config, ...extra } });
  const session = await store.sessions.create({ origin: "cli" });
  const trace = new Trace(store, profile, { id: "turn", sessionId: session.id });
  await trace.begin({ question: "hi", graphId: "agent" });
  const warnings: string[] = [];
  const meter: Meter = { store, profile, session, trace, warn: (text) => warnings.push(text) };
  return {
    model,
    store,
    home,
    meter,
    warnings,
    call: (call: Partial<Call> = {}, other: Partial<Meter> = {}) =>
      callModel({ ...meter, ...other }, { role: "executor", prompt: HI, ...call }),
    rows: () => store.spend.rowsOfTrace("turn"),
    cost: async () => (await store.spend.ofTrace("turn")).total,
  };
}

/** The prompt after `reply`, as it is once stored and read back. */
export function after(
  prompt: Prompt,
  { text, toolCalls, echo }: Pick<Reply, "text" | "toolCalls" | "echo">,
): Prompt {
  const results = toolCalls.map(({ id, name }) => ({
    role: "tool",
    callId: id,
    name,
    text: "found",
    isError: false,
  }));
  const next = results.length > 0 ? results : [{ role: "user", text: "go on" }];
  const messages = [...prompt.messages, { role: "assistant", text, toolCalls, echo }, ...next];
  return JSON.parse(JSON.stringify({ ...prompt, messages }));
}
