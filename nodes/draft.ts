import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { type AIMessage, AIMessageChunk } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { getCallbackManagerForConfig } from "@langchain/core/runnables";
import type { Turn } from "./turn.ts";

/**
 * An assistant message as it streams. Athar's surfaces get it as progress; LangGraph's `messages` stream mode
 * gets it through the callbacks that a LangChain chat model would fire.
 */
export class Draft {
  id = "";
  private listeners!: Promise<CallbackManagerForLLMRun | undefined>;

  constructor(private readonly turn: Turn) {
    this.start();
  }

  add(text: string): void {
    if (this.turn.run.draft) this.turn.run.draft.text += text;
    this.turn.report({ type: "text", message_id: this.id, text });
    this.emit({ content: text });
  }

  /** The attempt failed, and another follows under a new id. */
  restart(): void {
    if (!this.turn.run.draft?.text) return;
    this.turn.report({ type: "discard", message_id: this.id });
    void this.notify((listeners) => listeners.handleLLMError(new Error("Retried")));
    this.start();
  }

  async finish(message: AIMessage): Promise<void> {
    this.turn.run.draft = undefined;
    const tool_call_chunks = message.tool_calls?.map((call, index) => ({
      type: "tool_call_chunk" as const,
      id: call.id,
      name: call.name,
      args: JSON.stringify(call.args),
      index,
    }));
    if (tool_call_chunks?.length) this.emit({ content: "", tool_call_chunks });
    const generation = { text: message.text, message };
    await this.notify((listeners) => listeners.handleLLMEnd({ generations: [[generation]] }));
  }

  private start(): void {
    this.id = crypto.randomUUID();
    this.turn.run.draft = { id: this.id, text: "" };
    this.listeners = getCallbackManagerForConfig(this.turn.config).then(async (manager) => {
      if (!manager?.handlers.length) return undefined;
      const [listeners] = await manager.handleChatModelStart(
        { lc: 1, type: "not_implemented", id: ["athar", "executor"] },
        [[]],
      );
      return listeners;
    });
  }

  private emit(fields: { content: string; tool_call_chunks?: AIMessageChunk["tool_call_chunks"] }): void {
    const { id } = this;
    void this.notify((listeners) => {
      const chunk = new ChatGenerationChunk({
        text: fields.content,
        message: new AIMessageChunk({ id, ...fields }),
      });
      return listeners.handleLLMNewToken(fields.content, undefined, undefined, undefined, undefined, {
        chunk,
      });
    });
  }

  private notify(call: (listeners: CallbackManagerForLLMRun) => Promise<void>): Promise<unknown> {
    this.listeners = this.listeners.then(async (listeners) => {
      if (listeners) await call(listeners);
      return listeners;
    });
    return this.listeners;
  }
}
