import type { Plan, Verdict } from "./state.ts";

/** What a turn tells its surfaces while it works, as `custom` stream events. */
export type Progress =
  | { type: "text"; message_id: string; text: string }
  /** The attempt that streamed this message failed; another follows. */
  | { type: "discard"; message_id: string }
  | { type: "plan"; plan: Plan }
  | { type: "tool_start"; call_id: string; tool: string; args: Record<string, unknown> }
  | { type: "tool_end"; call_id: string; tool: string; ok: boolean; summary: string }
  | { type: "verdict"; verdict: Verdict }
  | { type: "notice"; text: string };
