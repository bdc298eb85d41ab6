import { ModelError } from "../models/errors.ts";
import { hasModel } from "../models/route.ts";
import { askStructured } from "../models/structured.ts";
import { VERIFIER } from "./prompts.ts";
import { recentConversation } from "./recent.ts";
import { type State, type Update, type Verdict, verdictSchema } from "./state.ts";
import type { Turn } from "./turn.ts";

const MOST_REVISIONS = 2;

function needsCheck(state: State, { profile, session, meter }: Turn): boolean {
  const { verify } = profile.config;
  if (verify === "never" || session.kind === "worker" || !hasModel(meter, "verifier")) return false;
  return verify === "always" || state.plan !== null || state.turn.changed;
}

/** Undefined when the model gave no usable verdict. The answer is then unverified, not lost. */
async function askForVerdict(state: State, turn: Turn): Promise<Verdict | undefined> {
  const text = await recentConversation(state, turn, "verifier");
  try {
    return await askStructured(turn.meter, {
      role: "verifier",
      prompt: { system: VERIFIER, messages: [{ role: "user", text }], tools: [] },
      schema: verdictSchema,
      signal: turn.signal,
    });
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    turn.report({ type: "notice", text: `The answer could not be checked: ${error.message}` });
    return undefined;
  }
}

/** Closes every turn. It calls a model only after a plan or a change. */
export async function verifier(state: State, turn: Turn): Promise<Update> {
  const end = { turn: { ...state.turn, next: "end" } } as const;
  if (state.stop_reason || !needsCheck(state, turn))
    return { ...end, stop_reason: state.stop_reason ?? "answer" };

  const verdict = await askForVerdict(state, turn);
  if (!verdict) return { ...end, stop_reason: "unverified" };
  turn.report({ type: "verdict", verdict });
  if (verdict.passed) return { ...end, verdict, stop_reason: "answer" };
  if (state.turn.revisions >= MOST_REVISIONS) return { ...end, verdict, stop_reason: "unverified" };

  const problems =
    verdict.problems.length > 0 ? verdict.problems : ["The tool results do not support the answer."];
  return {
    verdict: { passed: false, problems },
    turn: { ...state.turn, revisions: state.turn.revisions + 1, next: "planner" },
  };
}
