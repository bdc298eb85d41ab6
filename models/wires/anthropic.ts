import type { PromptMessage } from "../prompt.ts";
import { alternate, type Draft, versionFor, type Wire } from "./wire.ts";

interface Block {
  type: string;
  [field: string]: unknown;
}

interface Counts {
  /** Leaves out the tokens read from and written to the cache. */
  input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number };
  output_tokens?: number;
}

interface Event {
  index: number;
  message?: { usage?: Counts };
  content_block?: Block & { text?: string; id?: string; name?: string };
  delta?: {
    text?: string;
    partial_json?: string;
    thinking?: string;
    signature?: string;
    stop_reason?: string | null;
  };
  usage?: Counts;
}

/** Signed thinking blocks by their position in the message. They must come back unchanged. */
type Thinking = Record<number, Block>;

const FINISHES: Record<string, Draft["finish"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "refused",
};
const BREAKPOINT = { type: "ephemeral" };

/** The API refuses a text block that is blank. */
function textBlocks(text: string): Block[] {
  return text.trim() ? [{ type: "text", text }] : [];
}

function blocksOf(message: PromptMessage): Block[] {
  if (message.role === "user") return textBlocks(message.text);
  if (message.role === "tool") {
    return [
      { type: "tool_result", tool_use_id: message.callId, content: message.text, is_error: message.isError },
    ];
  }
  const calls = message.toolCalls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }));
  const blocks = [...textBlocks(message.text), ...calls];
  for (const [position, block] of Object.entries((message.echo?.data ?? {}) as Thinking)) {
    blocks.splice(Number(position), 0, block);
  }
  return blocks;
}

/** The Messages API. */
export const anthropic: Wire<Event> = {
  headers: ({ key }) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
  listPath: (route) => `${versionFor(route, "v1")}/models?limit=1000`,

  request({ route, prompt, outputTokens, cacheKey }) {
    const system = textBlocks(prompt.system);
    const turns = alternate(prompt.messages, blocksOf);
    if (cacheKey) {
      // The last breakpoint writes this prompt. The one before it reads the previous prompt, which the API
      // would find by itself only within twenty blocks. The first serves other sessions.
      const ends = turns
        .filter((turn) => !turn.fromModel)
        .slice(-2)
        .map((turn) => turn.parts.at(-1));
      for (const block of [system[0], ...ends]) if (block) block.cache_control = BREAKPOINT;
    }
    const tools = prompt.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    }));
    return {
      path: `${versionFor(route, "v1")}/messages`,
      body: {
        model: route.model,
        tools: tools.length > 0 ? tools : undefined,
        system: system.length > 0 ? system : undefined,
        messages: turns.map(({ fromModel, parts }) => ({
          role: fromModel ? "assistant" : "user",
          content: parts,
        })),
        max_tokens: outputTokens,
        stream: true,
      },
    };
  },

  reader(draft) {
    const counts: Counts = {};
    const thinking: Thinking = {};
    const calls = new Map<number, Draft["calls"][number]>();

    return ({ index, message, content_block: begun, delta, usage = message?.usage }) => {
      draft.addText(begun?.text ?? delta?.text ?? "");
      if (begun?.type === "tool_use") {
        const call = { id: begun.id ?? "", name: begun.name ?? "", args: "" };
        calls.set(index, call);
        draft.calls.push(call);
      } else if (begun?.type.endsWith("thinking")) {
        thinking[index] = begun;
        draft.echo = thinking;
      }
      const call = calls.get(index);
      if (call) call.args += delta?.partial_json ?? "";
      const thought = thinking[index];
      for (const field of ["thinking", "signature"] as const) {
        if (thought && delta?.[field]) thought[field] = `${thought[field] ?? ""}${delta[field]}`;
      }
      if (delta?.stop_reason) draft.finish = FINISHES[delta.stop_reason] ?? "stop";

      // Counts are running totals, and a later event may correct or leave out any of them.
      Object.assign(counts, Object.fromEntries(Object.entries(usage ?? {}).filter(([, count]) => count)));
      const {
        input_tokens = 0,
        cache_read_input_tokens: read = 0,
        cache_creation_input_tokens: written = 0,
      } = counts;
      if (!usage || input_tokens + read + written === 0) return;
      draft.incomplete = !draft.finish;
      draft.usage = {
        input_tokens: input_tokens + read + written,
        cache_read_tokens: read,
        cache_write_tokens: written,
        cache_write_1h_tokens: counts.cache_creation?.ephemeral_1h_input_tokens,
        output_tokens: counts.output_tokens ?? 0,
      };
    };
  },
};
