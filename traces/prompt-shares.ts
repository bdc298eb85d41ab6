/** What is read of a LangChain message. */
interface PromptMessage {
  content: unknown;
  tool_call_id?: string;
  tool_calls?: { id?: string; name: string; args?: unknown }[];
}

export interface Prompt {
  messages: readonly PromptMessage[];
  /** The tool definitions sent with it. */
  tools?: unknown;
}

function lengthOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (value === null || typeof value !== "object") return 0;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + lengthOf(item), 0);
  // An image is not billed by the length of its encoding.
  if ("type" in value && /^(?:image|audio|video|file)/.test(String(value.type))) return 0;
  return "text" in value ? lengthOf(value.text) : JSON.stringify(value).length;
}

/** The fraction of a prompt's characters that each tool's output makes up. */
export function toolShares({ messages, tools }: Prompt): Map<string, number> {
  const toolOfCall = new Map<string | undefined, string>();
  const lengths = new Map<string, number>();
  let total = 0;
  for (const { content, tool_calls = [], tool_call_id } of messages) {
    const length = lengthOf(content);
    total += length;
    for (const call of tool_calls) {
      toolOfCall.set(call.id, call.name);
      total += lengthOf(call.args);
    }
    const tool = tool_call_id && toolOfCall.get(tool_call_id);
    if (tool && length > 0) lengths.set(tool, (lengths.get(tool) ?? 0) + length);
  }
  if (lengths.size > 0) total += lengthOf(tools);
  return new Map([...lengths].map(([tool, length]) => [tool, length / total]));
}
