import { interrupt } from "@langchain/langgraph";
import type { Call } from "../store/calls.ts";
import { describeRequest, recordDecision } from "../tools/approvals.ts";
import { enter } from "../tools/gate.ts";
import { answerSchema } from "./decisions.ts";
import { openCalls } from "./messages.ts";
import type { State, Update } from "./state.ts";
import { gateFor, isForPlanner } from "./toolbox.ts";
import type { Turn } from "./turn.ts";

/** Clients differ in which spelling they read, and agent-chat-ui wants both. */
function humanInTheLoop(calls: Call[]): object {
  const requests = calls
    .map(describeRequest)
    .map(({ id, tool, args, preview, scopes }) => ({ id, name: tool, args, description: preview, scopes }));
  const decisions = ["approve", "reject"];
  const configs = calls.map(({ tool }) => ({
    actionName: tool,
    action_name: tool,
    allowedDecisions: decisions,
    allowed_decisions: decisions,
  }));
  return {
    actionRequests: requests,
    action_requests: requests,
    reviewConfigs: configs,
    review_configs: configs,
  };
}

/**
 * Waits until no call is `asked`. Athar's own surfaces decide in the ledger and then run this node again, so
 * only under Studio does `interrupt` return an answer.
 */
export async function approval(state: State, turn: Turn): Promise<Update> {
  const open = openCalls(state.messages);
  if (!open) return {};
  const calls = open.calls.filter((call) => !isForPlanner(call, turn));
  const rows = await enter(await gateFor(turn, state.messages), open.message.id ?? "", calls);
  const asked = rows.filter(({ status }) => status === "asked");
  if (asked.length === 0) return {};

  // Given the schema, a bad answer is refused before it is stored; parsed afterwards, it would block every later one.
  const { decisions } = interrupt(humanInTheLoop(asked), { responseSchema: answerSchema(asked.length) });
  for (const [index, call] of asked.entries()) {
    await recordDecision(turn.store, call, decisions[index] ?? { type: "reject" }, {
      surface: "studio",
      by: "studio",
    });
  }
  return {};
}
