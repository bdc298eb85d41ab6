import { providerFailure } from "../failure.ts";
import type { PromptMessage } from "../prompt.ts";
import { bearer, type Draft, type Wire } from "./wire.ts";

interface Item {
  type: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  encrypted_content?: string | null;
  summary?: object[];
  phase?: string | null;
}

interface Event {
  type: string;
  delta?: string;
  item?: Item;
  response?: {
    error?: object | null;
    incomplete_details?: { reason?: string } | null;
    usage?: {
      input_tokens: number;
      input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
      output_tokens: number;
    } | null;
  };
}

interface Carried {
  /** Without their ids, which would refer to items that the server was told not to keep. */
  reasoning: Item[];
  /** Whether the text was commentary or the final answer. */
  phase?: string;
}

function itemsOf(message: PromptMessage): object[] {
  const { role, text } = message;
  if (role === "user") return [{ role, content: text }];
  if (role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: text }];
  const { reasoning = [], phase } = (message.echo?.data ?? {}) as Partial<Carried>;
  const calls = message.toolCalls.map(({ id, name, args }) => ({
    type: "function_call",
    call_id: id,
    name,
    arguments: JSON.stringify(args),
  }));
  return [...reasoning, ...(text ? [{ role, content: text, phase }] : []), ...calls];
}

function readEnding(draft: Draft, { type, response }: Event, refused: boolean): void {
  const { usage, error, incomplete_details } = response ?? {};
  if (usage?.input_tokens) {
    draft.usage = {
      input_tokens: usage.input_tokens,
      cache_read_tokens: usage.input_tokens_details?.cached_tokens ?? 0,
      cache_write_tokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
      output_tokens: usage.output_tokens,
    };
  }
  if (type === "response.failed") throw providerFailure(error ?? "the response failed");
  if (refused || incomplete_details?.reason === "content_filter") draft.finish = "refused";
  else draft.finish = type === "response.incomplete" ? "length" : "stop";
}

/** OpenAI's Responses API. Over Chat Completions, its newer models cannot both reason and call tools. */
export const responses: Wire<Event> = {
  headers: bearer,
  listPath: () => "/models",

  request: ({ route, prompt, outputTokens, cacheKey }) => ({
    path: "/responses",
    body: {
      model: route.model,
      instructions: prompt.system || undefined,
      input: prompt.messages.flatMap(itemsOf),
      // Strict, which is the default here, would make every optional argument required.
      tools: prompt.tools.map((tool) => ({ type: "function", ...tool, strict: false })),
      max_output_tokens: outputTokens,
      prompt_cache_key: cacheKey,
      // Otherwise OpenAI keeps the conversation. Reasoning then comes encrypted, to be sent back.
      store: false,
      stream: true,
    },
  }),

  reader(draft) {
    const carried: Carried = { reasoning: [] };
    let refused = false;
    let betweenMessages = "";

    function addItem({ type, call_id = "", name = "", arguments: args = "", ...item }: Item): void {
      if (type === "function_call") draft.calls.push({ id: call_id, name, args });
      if (type === "message") {
        carried.phase = item.phase ?? undefined;
        betweenMessages = "\n\n";
      }
      const { encrypted_content, summary = [] } = item;
      if (type === "reasoning" && encrypted_content)
        carried.reasoning.push({ type, summary, encrypted_content });
      if (carried.phase || carried.reasoning.length > 0) draft.echo = carried;
    }

    return (event) => {
      const { type, delta, item } = event;
      if (type === "error") throw providerFailure(event);
      if (type === "response.output_item.done" && item) addItem(item);
      if (type === "response.refusal.delta") refused = true;
      if (/^response\.(output_text|refusal)\.delta$/.test(type)) {
        draft.addText(betweenMessages + (delta ?? ""));
        betweenMessages = "";
      }
      if (/^response\.(completed|incomplete|failed)$/.test(type)) readEnding(draft, event, refused);
    };
  },
};
