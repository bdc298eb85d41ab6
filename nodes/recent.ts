import { contextTokens } from "../models/tokens.ts";
import { thisTurn } from "./messages.ts";
import type { State } from "./state.ts";
import { digest, forAudience, transcript } from "./transcript.ts";
import type { Turn } from "./turn.ts";

/** Enough of what came before for "do the same for the other file" to make sense. */
const EARLIER_MESSAGES = 8;
const MOST_CHARACTERS = 60_000;

/** This turn and a little before it, as text that fits the role's context. */
export async function recentConversation(
  state: State,
  turn: Turn,
  role: "planner" | "verifier",
): Promise<string> {
  const whole = transcript(forAudience(state.messages, turn.session), turn.session.compaction);
  const count = transcript(thisTurn(state.messages), null).length + EARLIER_MESSAGES;
  // At one character a token it fits in any script, with room for the reply.
  return digest(whole.slice(-count), Math.min(MOST_CHARACTERS, await contextTokens(turn.meter, role)));
}
