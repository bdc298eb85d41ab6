/** What deciding on a cut needs to know about one message. */
export interface Sized {
  type: string;
  tokens: number;
}

/** Shares of the context window, and of the history, that may stay word for word. */
const RECENT_OF_CONTEXT = 0.2;
const RECENT_OF_HISTORY = 0.25;
const LATEST_TURN_OF_CONTEXT = 0.4;
const LATEST_TURN_OF_HISTORY = 0.75;

/**
 * The index of the first message to keep; 0 when there is nothing to summarise. It is a user's message if that
 * frees enough, and else the start of a round, so that a call and its result always fall on the same side.
 */
export function chooseCut(messages: Sized[], contextTokens: number): number {
  const total = messages.reduce((sum, { tokens }) => sum + tokens, 0);
  const recent = Math.min(contextTokens * RECENT_OF_CONTEXT, total * RECENT_OF_HISTORY);
  let kept = total;
  const cuts = messages.map(({ type, tokens }, index) => {
    const cut = { type, index, kept };
    kept -= tokens;
    return cut;
  });

  const turns = cuts.filter(({ type, index }) => type === "human" && index > 0);
  const latest = turns.at(-1);
  if (
    latest &&
    latest.kept <= Math.min(contextTokens * LATEST_TURN_OF_CONTEXT, total * LATEST_TURN_OF_HISTORY)
  ) {
    return (turns.find((cut) => cut.kept <= recent) ?? latest).index;
  }
  // Cutting before the turn's first round would free nothing, since the request is repeated in the summary.
  const rounds = cuts.filter(({ type, index }) => type === "ai" && index > (latest?.index ?? -1)).slice(1);
  return (rounds.find((cut) => cut.kept <= recent) ?? rounds.at(-1) ?? latest)?.index ?? 0;
}
