/** A conversation in no provider's dialect. Each wire format translates from and to these. */
export interface Prompt {
  system: string;
  /** Each tool result comes straight after the message that called for it, and no call lacks one. */
  messages: PromptMessage[];
  tools: ToolSpec[];
}

export type PromptMessage =
  | { role: "user"; text: string }
  | { role: "assistant"; text: string; toolCalls: ToolCall[]; echo?: Echo }
  | { role: "tool"; callId: string; name: string; text: string; isError: boolean };

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ToolCall {
  /** Never empty, and unique within its reply. */
  id: string;
  name: string;
  args: Record<string, unknown>;
  /** The raw arguments, when they were not a JSON object. `args` is then empty. */
  malformed?: string;
}

/** What a provider wants sent back with its own message, such as signed reasoning. Plain JSON. */
export interface Echo {
  route: string;
  data?: unknown;
  /** The digest of the prompt that this message answered, as it was sent. */
  prefix?: string;
  /** The provider's count for that prompt. */
  prefixTokens?: number;
}

export interface Usage {
  /** Includes the tokens read from and written to the cache. */
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  /** Everything billed as output, reasoning included. */
  output_tokens: number;
}

export interface Reply {
  text: string;
  toolCalls: ToolCall[];
  finish: "stop" | "length" | "refused";
  /** The provider/model that answered. */
  route: string;
  /** Absent when the provider reported none. */
  usage?: Usage;
  echo?: Echo;
}
