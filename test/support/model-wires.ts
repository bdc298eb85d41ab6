export type Wire = "openai" | "responses" | "anthropic" | "google";

export interface Counts {
  /** Includes `cached`. */
  input: number;
  output: number;
  cached: number;
}

export interface Answer {
  text: string;
  toolCalls: { id: string; name: string; args: object | string }[];
  finish: "stop" | "length";
  usage?: Counts;
}

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  toolCalls: { id?: string; name: string; args: any }[];
}

interface Dialect {
  read(body: any): { system: string; messages: SeenMessage[]; tools: string[]; maxOutputTokens: number };
  /** A stream that hangs or drops does so between `content` and `ending`. */
  write(answer: Answer): { content: object[]; ending: object[] };
}

const words = (text: string) => text.match(/\S+\s*|\s+/g) ?? [];
const json = (args: object | string) => (typeof args === "string" ? args : JSON.stringify(args));
const said = (role: SeenMessage["role"], text: string): SeenMessage => ({ role, text, toolCalls: [] });
const textOf = (parts: any): string =>
  typeof parts === "string" ? parts : (parts ?? []).map((part: any) => part.text ?? "").join("");

const openai: Dialect = {
  read: (body) => ({
    system: textOf(body.messages.find(({ role }: any) => role === "system")?.content),
    messages: body.messages
      .filter(({ role }: any) => role !== "system")
      .map((message: any) => ({
        ...said(message.role, textOf(message.content)),
        toolCalls: (message.tool_calls ?? []).map(({ id, function: call }: any) => ({
          id,
          name: call.name,
          args: JSON.parse(call.arguments),
        })),
      })),
    tools: (body.tools ?? []).map((tool: any) => tool.function.name),
    maxOutputTokens: body.max_completion_tokens ?? body.max_tokens,
  }),
  write({ text, toolCalls, finish, usage }) {
    const delta = (delta: object, finish_reason: string | null = null) => ({
      choices: [{ index: 0, delta, finish_reason }],
    });
    const calls = toolCalls.map(({ id, name, args }, index) =>
      delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: json(args) } }] }),
    );
    const counts = usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    };
    return {
      content: [delta({ role: "assistant" }), ...words(text).map((content) => delta({ content })), ...calls],
      ending: [
        delta({}, finish === "stop" && calls.length > 0 ? "tool_calls" : finish),
        ...(counts ? [{ choices: [], usage: counts }] : []),
      ],
    };
  },
};

const responses: Dialect = {
  read(body) {
    const messages: SeenMessage[] = [];
    for (const { type, role, content, output, call_id, name, arguments: args } of body.input) {
      if (role) messages.push(said(role, textOf(content)));
      if (type === "function_call_output") messages.push(said("tool", output));
      if (type !== "function_call") continue;
      if (messages.at(-1)?.role !== "assistant") messages.push(said("assistant", ""));
      messages.at(-1)?.toolCalls.push({ id: call_id, name, args: JSON.parse(args) });
    }
    const tools = body.tools.map((tool: any) => tool.name);
    return { system: body.instructions ?? "", messages, tools, maxOutputTokens: body.max_output_tokens };
  },
  write({ text, toolCalls, finish, usage }) {
    const done = (item: object) => ({ type: "response.output_item.done", item });
    const response = {
      incomplete_details: finish === "length" ? { reason: "max_output_tokens" } : null,
      usage: usage && {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cached },
        output_tokens: usage.output,
      },
    };
    return {
      content: [
        { type: "response.created", response: { error: null, usage: null } },
        ...words(text).map((delta) => ({ type: "response.output_text.delta", delta })),
        ...(text ? [done({ type: "message", content: [{ type: "output_text", text }] })] : []),
        ...toolCalls.flatMap(({ id, name, args }) => [
          { type: "response.function_call_arguments.delta", delta: json(args) },
          done({ type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: json(args) }),
        ]),
      ],
      ending: [{ type: finish === "length" ? "response.incomplete" : "response.completed", response }],
    };
  },
};

const anthropic: Dialect = {
  read: (body) => ({
    system: textOf(body.system),
    messages: body.messages.flatMap(({ role, content }: any) => {
      const blocks = (type: string) => content.filter((block: any) => block.type === type);
      if (role === "user") {
        return content.map((block: any) =>
          block.type === "tool_result" ? said("tool", textOf(block.content)) : said("user", block.text),
        );
      }
      const toolCalls = blocks("tool_use").map(({ id, name, input }: any) => ({ id, name, args: input }));
      return { role, text: textOf(blocks("text")), toolCalls };
    }),
    tools: (body.tools ?? []).map((tool: any) => tool.name),
    maxOutputTokens: body.max_tokens,
  }),
  write({ text, toolCalls, finish, usage }) {
    const block = (index: number, content_block: object, deltas: object[]) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
    const input = usage && {
      input_tokens: usage.input - usage.cached,
      cache_read_input_tokens: usage.cached,
    };
    const stop_reason = finish === "length" ? "max_tokens" : toolCalls.length > 0 ? "tool_use" : "end_turn";
    return {
      content: [
        { type: "message_start", message: { role: "assistant", usage: input } },
        ...block(
          0,
          { type: "text", text: "" },
          words(text).map((text) => ({ type: "text_delta", text })),
        ),
        ...toolCalls.flatMap(({ id, name, args }, index) =>
          block(index + 1, { type: "tool_use", id, name, input: {} }, [
            { type: "input_json_delta", partial_json: json(args) },
          ]),
        ),
      ],
      ending: [
        { type: "message_delta", delta: { stop_reason }, usage: usage && { output_tokens: usage.output } },
        { type: "message_stop" },
      ],
    };
  },
};

const google: Dialect = {
  read: (body) => ({
    system: textOf(body.systemInstruction?.parts),
    messages: body.contents.flatMap(({ role, parts }: any) => {
      if (role === "user") {
        return parts.map(({ text, functionResponse: result }: any) =>
          result ? said("tool", result.response.output ?? result.response.error) : said("user", text),
        );
      }
      const toolCalls = parts.flatMap((part: any) => part.functionCall ?? []);
      return { role: "assistant", text: textOf(parts), toolCalls };
    }),
    tools: (body.tools?.[0].functionDeclarations ?? []).map((tool: any) => tool.name),
    maxOutputTokens: body.generationConfig.maxOutputTokens,
  }),
  write({ text, toolCalls, finish, usage }) {
    const chunk = (part: object, finishReason?: string) => ({
      candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
    });
    const usageMetadata = usage && {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
    };
    return {
      content: [
        ...words(text).map((text) => chunk({ text })),
        ...toolCalls.map(({ name, args }) => chunk({ functionCall: { name, args } })),
      ],
      ending: [{ ...chunk({ text: "" }, finish === "stop" ? "STOP" : "MAX_TOKENS"), usageMetadata }],
    };
  },
};

/** The server's side of each wire format, written apart from the client's so that each checks the other. */
export const DIALECTS: Record<Wire, Dialect> = { openai, responses, anthropic, google };
