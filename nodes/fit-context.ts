import type { BaseMessage } from "@langchain/core/messages";
import { BudgetError, ContextOverflowError } from "../models/errors.ts";
import type { Prompt, Reply, ToolSpec } from "../models/prompt.ts";
import { contextTokens, estimateTokens } from "../models/tokens.ts";
import { messageOf } from "../store/errors.ts";
import type { Compaction } from "../store/sessions.ts";
import { executorPrompt } from "./prompts.ts";
import { forAudience, transcript } from "./transcript.ts";
import type { Turn } from "./turn.ts";

/** Leaves room for the reply and for an estimate that runs low. */
const COMPACT_AT = 0.8;
/** Characters of each tool result, when a summary is not enough. */
const LAST_RESORTS = [4000, 500];

async function compact(turn: Turn, messages: BaseMessage[]): Promise<Compaction | undefined> {
  try {
    const compaction = await turn.services.compact(turn.meter, turn.session, messages, turn.signal);
    if (compaction) turn.report({ type: "notice", text: "Summarised earlier messages to make room." });
    return compaction;
  } catch (error) {
    if (error instanceof BudgetError || turn.signal.aborted) throw error;
    turn.report({ type: "notice", text: `Earlier messages could not be summarised: ${messageOf(error)}` });
    return undefined;
  }
}

/** Sends the conversation, compacting it before the context fills and shrinking it if it overflows all the same. */
export async function sendWithinContext(
  turn: Turn,
  messages: BaseMessage[],
  tools: ToolSpec[],
  send: (prompt: Prompt) => Promise<Reply>,
): Promise<Reply> {
  const build = (compaction: Compaction | null, resultLength?: number): Prompt => ({
    system: executorPrompt(turn.session),
    messages: transcript(forAudience(messages, turn.session), compaction, resultLength),
    tools,
  });

  async function* smallerAndSmaller(): AsyncGenerator<Prompt> {
    const whole = build(turn.session.compaction);
    const fits = estimateTokens(whole) <= COMPACT_AT * (await contextTokens(turn.meter, "executor"));
    if (fits) yield whole;
    const fresh = await compact(turn, messages);
    if (fresh) yield build(fresh);
    else if (!fits) yield whole;

    const compaction = fresh ?? turn.session.compaction;
    const longest = build(compaction).messages.reduce(
      (most, { role, text }) => Math.max(most, role === "tool" ? text.length : 0),
      0,
    );
    for (const length of LAST_RESORTS) if (length < longest) yield build(compaction, length);
  }

  let overflow: unknown;
  for await (const prompt of smallerAndSmaller()) {
    try {
      return await send(prompt);
    } catch (error) {
      if (!(error instanceof ContextOverflowError)) throw error;
      overflow = error;
    }
  }
  throw overflow;
}
