import type { BaseMessage } from "@langchain/core/messages";
import type { ToolCall } from "../models/prompt.ts";
import { callsIn } from "../nodes/messages.ts";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { type MessageView, overviewOf, type SessionOverview, viewOfMessage } from "./overview.ts";

export interface SessionExport extends SessionOverview {
  summary: string | null;
  messages: (MessageView & { tool_calls?: ToolCall[] })[];
}

/** The messages of the session's latest checkpoint, as the agent holds them. */
export async function historyOf(store: Store, sessionId: string): Promise<BaseMessage[]> {
  const saved = await new Checkpointer(store).getTuple({ configurable: { thread_id: sessionId } });
  const messages = saved?.checkpoint.channel_values.messages;
  return Array.isArray(messages) ? messages : [];
}

/** Every message, those that a summary has replaced included. */
export async function exportSession(store: Store, session: Session): Promise<SessionExport> {
  const calls = new Map(
    (await historyOf(store, session.id)).map((message) => [message.id, callsIn(message)]),
  );
  const messages = (await store.messages.list(session.id)).map((message) => {
    const tool_calls = calls.get(message.id);
    return { ...viewOfMessage(message), ...(tool_calls?.length ? { tool_calls } : {}) };
  });
  return { ...(await overviewOf(store, session)), summary: session.compaction?.summary || null, messages };
}

function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

export function asMarkdown({ id, title, created_at, summary, messages }: SessionExport): string {
  const headings = { user: "User", assistant: "Assistant", tool: "Tool result", system: "Note" };
  const sections = messages.flatMap(({ role, text, tool_calls = [] }) => [
    `## ${headings[role]}`,
    role === "tool" ? fenced(text) : text,
    ...tool_calls.map(({ name, args }) => fenced(`${name} ${JSON.stringify(args)}`)),
  ]);
  const opening = [`# ${title ?? "Untitled session"}`, `Session ${id}, begun ${created_at}.`];
  return [...opening, summary && `## Summary\n\n${summary}`, ...sections].filter(Boolean).join("\n\n");
}
