import { MessagesValue, StateSchema } from "@langchain/langgraph";
import * as z from "zod";

export const planSchema = z.object({
  goal: z.string().describe("What will be true when the task is done."),
  steps: z.array(z.string()).min(1).describe("Concrete steps, in order."),
});

export const verdictSchema = z.object({
  passed: z.boolean(),
  problems: z.array(z.string()).default([]).describe("What is wrong and how to mend it. Empty if it passed."),
});

const turnSchema = z.object({
  /** Also the trace's id. */
  id: z.string(),
  /** The user message that these counters began at. */
  opened_by: z.string(),
  /** Counted here because `recursionLimit` refills on every resume. */
  rounds: z.int(),
  revisions: z.int(),
  /** A tool that is not read-only has run. */
  changed: z.boolean(),
  /** Only a route. Whether a call may run is decided by the ledger, which no state can forge. */
  next: z.enum(["planner", "executor", "approval", "tools", "verifier", "end"]),
});

export const AgentInput = new StateSchema({ messages: MessagesValue });

export const AgentState = new StateSchema({
  messages: MessagesValue,
  turn: turnSchema,
  plan: planSchema.nullable().default(null),
  verdict: verdictSchema.nullable().default(null),
  stop_reason: z.enum(["answer", "unverified", "rounds", "length", "cancelled"]).nullable().default(null),
});

export type State = typeof AgentState.State;
export type Update = Partial<State>;
export type Plan = z.infer<typeof planSchema>;
export type Verdict = z.infer<typeof verdictSchema>;
