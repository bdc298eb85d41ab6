import { askStructured } from "../models/structured.ts";
import { UsageError } from "../store/errors.ts";
import { Trace } from "../traces/trace.ts";
import { closeOpenCalls } from "./loose-ends.ts";
import { block } from "./marks.ts";
import { noteMessage, openCalls, resultMessage, textOf, thisTurn } from "./messages.ts";
import { startsTurn } from "./open-turn.ts";
import { planNote, plannerPrompt, revisionNote } from "./prompts.ts";
import { recentConversation } from "./recent.ts";
import { type Plan, planSchema, type State, type Update } from "./state.ts";
import { canPlan, isForPlanner, toolsFor } from "./toolbox.ts";
import type { Turn } from "./turn.ts";

const MOST_STEPS = 12;

async function askForPlan(state: State, turn: Turn, goal?: string): Promise<Plan> {
  const tools = (await toolsFor(turn)).map(({ name }) => name);
  const text = [await recentConversation(state, turn, "planner"), goal && block("goal", goal)]
    .filter(Boolean)
    .join("\n");
  const asked = await askStructured(turn.meter, {
    role: "planner",
    prompt: { system: plannerPrompt(tools), messages: [{ role: "user", text }], tools: [] },
    schema: planSchema,
    signal: turn.signal,
  });
  // A model that cannot write a plan can often still do the task.
  const request = goal || thisTurn(state.messages).slice(0, 1).map(textOf).join("").slice(0, 300);
  const plan = asked
    ? { ...asked, steps: asked.steps.slice(0, MOST_STEPS) }
    : { goal: request, steps: [request] };
  turn.report({ type: "plan", plan });
  return plan;
}

/** State outlives the turn, so everything that belongs to one is reset here. */
async function beginTurn(state: State, turn: Turn): Promise<Update> {
  const [request] = thisTurn(state.messages);
  if (request?.type !== "human") throw new UsageError("There is nothing to answer. Send a message first.");
  const { store, profile, session } = turn;
  // Under Studio, where no worker of Athar's has closed the turn that this one supersedes.
  if (!turn.run.lease && state.turn?.next === "approval" && state.turn.id !== turn.id) {
    void new Trace(store, profile, { id: state.turn.id, sessionId: session.id }).end({
      stopReason: "cancelled",
    });
  }
  const messages = await closeOpenCalls(store, session.id, state.messages, turn.run.lease);
  const plan = profile.config.plan === "always" && canPlan(turn) ? await askForPlan(state, turn) : null;
  if (plan) messages.push(noteMessage(planNote(plan)));
  return {
    ...(messages.length > 0 && { messages }),
    plan,
    verdict: null,
    stop_reason: null,
    turn: {
      id: turn.id,
      opened_by: request.id ?? "",
      rounds: 0,
      revisions: 0,
      changed: false,
      next: "executor",
    },
  };
}

/** Opens every turn. It calls a model only when a plan is asked for. */
export async function planner(state: State, turn: Turn): Promise<Update> {
  if (startsTurn(state)) return beginTurn(state, turn);
  const onward = { turn: { ...state.turn, next: "executor" } } as const;

  if (state.verdict?.passed === false) {
    // The verifier's findings are the plan, and need no second opinion.
    const plan = { goal: state.plan?.goal ?? "Correct the answer", steps: state.verdict.problems };
    return { ...onward, plan, verdict: null, messages: [noteMessage(revisionNote(plan.steps))] };
  }

  const open = openCalls(state.messages);
  const requests = open?.calls.filter((call) => isForPlanner(call, turn)) ?? [];
  const goal = requests[0]?.args.goal;
  const plan = await askForPlan(state, turn, typeof goal === "string" ? goal : undefined);
  const text = planNote(plan);
  const answers = open ? requests.map((call) => resultMessage(open.message, call, true, { text })) : [];
  return { ...onward, plan, messages: answers.length > 0 ? answers : [noteMessage(text)] };
}
