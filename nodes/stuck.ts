import type { BaseMessage } from "@langchain/core/messages";
import { oneLine } from "../tools/visible.ts";
import { callsIn, failed, resultId, textOf, thisTurn } from "./messages.ts";
import type { State } from "./state.ts";
import type { Turn } from "./turn.ts";

const WORKER_ROUNDS = 12;
const SAME_FAILURES = 3;
const CALLS_SHOWN = 10;

interface Attempt {
  call: string;
  ok: boolean;
  result: string;
}

/** The calls of each round, with what came of them. */
function roundsIn(messages: BaseMessage[]): Attempt[][] {
  const results = new Map(messages.map((message) => [message.id, message]));
  return messages
    .filter(({ type }) => type === "ai")
    .map((message) =>
      callsIn(message).map((call) => {
        const result = results.get(resultId(message, call));
        return {
          call: `${call.name} ${JSON.stringify(call.args)}`,
          ok: !!result && !failed(result),
          result: result ? textOf(result) : "",
        };
      }),
    );
}

/** A call that failed in each of the last rounds, while nothing succeeded that could have mended it. */
function repeatedFailure(rounds: Attempt[][]): Attempt | undefined {
  const last = rounds.slice(-SAME_FAILURES);
  if (last.length < SAME_FAILURES || last.flat().some(({ ok }) => ok)) return undefined;
  return last.at(-1)?.find(({ call }) => last.every((round) => round.some((other) => other.call === call)));
}

/** If the turn must stop, the answer that says why and what there is so far. It costs no model call. */
export function stuckAnswer(state: State, { profile, session }: Turn): string | undefined {
  const messages = thisTurn(state.messages);
  const rounds = roundsIn(messages);
  const limit = Math.min(
    profile.config.limits.rounds,
    session.kind === "worker" ? WORKER_ROUNDS : Number.POSITIVE_INFINITY,
  );
  const repeated = repeatedFailure(rounds);
  if (!repeated && state.turn.rounds < limit) return undefined;

  const reason = repeated
    ? `I stopped because the same call failed ${SAME_FAILURES} times: ${oneLine(repeated.call, 200)}`
    : `I stopped at the limit of ${limit} rounds before finishing.`;
  const said = messages
    .filter(({ type }) => type === "ai")
    .map(textOf)
    .filter(Boolean);
  const calls = rounds.flat().slice(-CALLS_SHOWN);
  const lines = calls.map(
    ({ call, ok, result }) => `- ${oneLine(call, 120)} ${ok ? "gave" : "failed"}: ${oneLine(result, 200)}`,
  );
  return [reason, ...said.slice(-3), lines.length > 0 && `My latest calls:\n${lines.join("\n")}`]
    .filter(Boolean)
    .join("\n\n");
}
