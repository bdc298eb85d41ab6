import type { Profile } from "../store/profile.ts";
import type { Store } from "../store/store.ts";
import { callModel } from "./call.ts";
import { factsOf } from "./price.ts";
import { hasModel, resolveRoute } from "./route.ts";

export interface ModelCheck {
  /** False for a model that answered in words when told to call a tool. It can chat, but not work. */
  callsTools: boolean;
  /** Dollars for a million tokens. Absent when no price is known. */
  price?: { input: number; output: number };
  contextTokens: number;
}

const PROBE = {
  system: "",
  messages: [{ role: "user" as const, text: 'Call the tool `ready` with the word "yes".' }],
  tools: [
    {
      name: "ready",
      description: "Says that you are ready.",
      parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
    },
  ],
};

/**
 * Makes one small call to `name`, with no fallback. It is paid for, so it goes in the ledger like any other.
 * @throws what `callModel` throws.
 */
export async function checkModel(store: Store, profile: Profile, name: string): Promise<ModelCheck> {
  const session = { id: "model-check", lineage_id: "model-check", model: name };
  const alone = { ...profile, config: { ...profile.config, roles: {}, fallbacks: [] } };
  const meter = { store, profile: alone, session };
  if (!hasModel(meter, "auxiliary"))
    return { callsTools: true, price: { input: 0, output: 0 }, contextTokens: Infinity };
  const { toolCalls } = await callModel(meter, { role: "auxiliary", prompt: PROBE, maxOutputTokens: 1024 });
  const { price, contextTokens } = await factsOf(resolveRoute(profile, name));
  const rates = price?.(0);
  return {
    callsTools: toolCalls.length > 0,
    price: rates && { input: rates.input, output: rates.output },
    contextTokens,
  };
}
