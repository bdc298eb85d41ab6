import type { Progress } from "../../nodes/progress.ts";
import type { TurnReport } from "../../runs/report.ts";
import type { ApprovalRequest } from "../../tools/approvals.ts";

/** Where the session stands now. */
export interface Standing {
  /** The status line: profile, model, session and cost. */
  status: string[];
  /** A turn of this session is under way, and needs nobody. */
  working: boolean;
  /** Messages that wait their turn. */
  queued: string[];
  requests: ApprovalRequest[];
  /** Delegated workers that have not finished. */
  workers: number;
  /** The cost line of each turn that has answered while its workers go on. */
  costsSoFar: string[];
}

/** How a chat is shown. Every string may hold a user's or a model's text. */
export interface View {
  /** A message, as its turn begins. `from` names the surface, unless it is this one. */
  heard(text: string, from?: string): void;
  progress(progress: Progress): void;
  /** A run has ended or paused. */
  finished(report: TurnReport): void;
  stands(standing: Standing): void;
  /** `reply` is a command's result; the others are beside the conversation. */
  say(text: string, tone: "reply" | "aside" | "warning"): void;
}
