import type { BaseMessage } from "@langchain/core/messages";
import type { ToolCall } from "../models/prompt.ts";
import { hasModel } from "../models/route.ts";
import { builtInTools } from "../tools/catalog.ts";
import type { Gate } from "../tools/gate.ts";
import { makePlan } from "../tools/make-plan.ts";
import type { Tool } from "../tools/tool.ts";
import { marksOf } from "./marks.ts";
import { typedIn } from "./messages.ts";
import type { Turn } from "./turn.ts";

export async function toolsFor(turn: Turn): Promise<Tool[]> {
  const tools = [...builtInTools(turn.profile, turn.session), ...(await turn.services.moreTools(turn))];
  return turn.session.kind === "worker" ? tools.filter(({ readOnly }) => readOnly) : tools;
}

export function canPlan({ profile, session, meter }: Turn): boolean {
  return profile.config.plan !== "never" && session.kind !== "worker" && hasModel(meter, "planner");
}

/** The planner answers these calls; all others pass through the gate. */
export function isForPlanner(call: ToolCall, turn: Turn): boolean {
  return call.name === makePlan.name && canPlan(turn);
}

export async function gateFor(turn: Turn, messages: BaseMessage[], tools?: Tool[]): Promise<Gate> {
  const { store, session, profile, signal } = turn;
  const { workspace } = session;
  const typed = messages.filter(({ type }) => type === "human").map(typedIn);
  return {
    store,
    session,
    turnId: turn.id,
    lease: turn.run.lease,
    tools: tools ?? (await toolsFor(turn)),
    context: {
      profile,
      workspace,
      trusted: workspace !== null && (await store.trust.covering(workspace)) !== undefined,
      typed: { thisTurn: typed.at(-1) ?? "", session: typed },
      foundUrls: new Set(messages.flatMap((message) => marksOf(message).urls ?? [])),
      signal,
    },
  };
}
