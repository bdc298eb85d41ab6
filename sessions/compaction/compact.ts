import { isDeepStrictEqual } from "node:util";
import type { BaseMessage } from "@langchain/core/messages";
import type { Meter } from "../../models/meter.ts";
import { hasModel } from "../../models/route.ts";
import { contextTokens, estimateTokens } from "../../models/tokens.ts";
import { block } from "../../nodes/marks.ts";
import { callsIn, textOf, typedIn } from "../../nodes/messages.ts";
import { transcript } from "../../nodes/transcript.ts";
import { ConflictError, UsageError } from "../../store/errors.ts";
import type { Compaction, Session } from "../../store/sessions.ts";
import { headAndTail } from "../excerpt.ts";
import { chooseCut } from "./cut.ts";
import { type SummaryOptions, summarise } from "./summarise.ts";

export interface Compacted {
  compaction: Compaction;
  /** An estimate, for each later model call. */
  tokensSaved: number;
}

/** Where the messages that the prompt still holds begin. */
function firstLive(messages: BaseMessage[], compaction: Compaction | null): number {
  return messages.findLastIndex(({ id }) => id === compaction?.throughMessageId) + 1;
}

function tokensOf(messages: BaseMessage[], compaction: Compaction | null): number {
  return estimateTokens({ system: "", messages: transcript(messages, compaction), tools: [] });
}

function tokensIn(message: BaseMessage): number {
  const assistant = { role: "assistant", text: textOf(message), toolCalls: callsIn(message) } as const;
  return estimateTokens({ system: "", messages: [assistant], tools: [] });
}

/** All that the user typed. Only an attachment is shortened, and only if it would crowd out the rest. */
function wordForWord(request: BaseMessage, context: number): string {
  const typed = typedIn(request);
  return typed + headAndTail(textOf(request).slice(typed.length), context / 2);
}

async function compactUpTo(
  meter: Meter,
  { compaction: before }: Session,
  messages: BaseMessage[],
  cut: number,
  options: SummaryOptions,
): Promise<Compacted | undefined> {
  const start = firstLive(messages, before);
  if (cut <= start) return undefined;
  if (!hasModel(meter, "auxiliary")) {
    throw new UsageError("Compaction needs a model to write the summary. Add one with: athar setup");
  }
  // A fork from before the last compaction does not hold its messages, and so must not get its summary.
  const earlier = start > 0 || before?.throughMessageId === null ? (before?.summary ?? "") : "";
  const parts = [await summarise(meter, earlier, transcript(messages.slice(start, cut), null), options)];

  const latest = messages.findLastIndex(({ type }) => type === "human");
  const request = messages[latest];
  if (request && latest < cut) {
    parts.push(block("latest_request", wordForWord(request, await contextTokens(meter, "executor"))));
  }
  const compaction = { summary: parts.join("\n\n"), throughMessageId: messages[cut - 1]?.id ?? null };
  return { compaction, tokensSaved: tokensOf(messages, before) - tokensOf(messages, compaction) };
}

/**
 * Replaces the session's older history with a summary, in its prompts only. Undefined when there is nothing to
 * gain. If it throws, nothing has changed.
 */
export async function compactSession(
  meter: Meter,
  session: Session,
  messages: BaseMessage[],
  options: SummaryOptions = {},
): Promise<Compacted | undefined> {
  const start = firstLive(messages, session.compaction);
  const live = messages.slice(start).map((message) => ({ type: message.type, tokens: tokensIn(message) }));
  const cut = start + chooseCut(live, await contextTokens(meter, "executor"));
  const compacted = await compactUpTo(meter, session, messages, cut, options);
  if (!compacted || compacted.tokensSaved <= 0) return undefined;

  await meter.store.transaction(async (inside) => {
    const { compaction } = await inside.sessions.update(session.id, {});
    if (!isDeepStrictEqual(compaction, session.compaction)) {
      throw new ConflictError("The session was compacted or reset from elsewhere meanwhile.");
    }
    await inside.sessions.update(session.id, { compaction: compacted.compaction });
  });
  return compacted;
}

/** A summary of all of the session, for another to start from. It stores nothing. */
export async function summaryForChild(
  meter: Meter,
  session: Session,
  messages: BaseMessage[],
  options: SummaryOptions,
): Promise<Compacted | undefined> {
  const whole = await compactUpTo(meter, session, messages, messages.length, options);
  return (
    whole && {
      compaction: { ...whole.compaction, throughMessageId: null },
      tokensSaved: Math.max(0, whole.tokensSaved),
    }
  );
}
