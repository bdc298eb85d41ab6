import type { ReactNode } from "react";
import type { Outcome } from "../../store/traces/tables.ts";
import type { TraceSummary } from "../../traces/shapes.ts";
import { CALM_MS, LIVE_MS } from "../http/use-resource.ts";
import { Badge, type Tone } from "../ui/values.tsx";

export const ENDINGS: Record<Outcome, { name: string; tone: Tone }> = {
  running: { name: "Running", tone: "busy" },
  waiting: { name: "Waiting", tone: "warn" },
  answer: { name: "Answered", tone: "good" },
  unverified: { name: "Unverified", tone: "warn" },
  rounds: { name: "Round limit", tone: "warn" },
  budget: { name: "Spend limit", tone: "warn" },
  length: { name: "Cut off", tone: "warn" },
  error: { name: "Failed", tone: "bad" },
  cancelled: { name: "Cancelled", tone: "plain" },
};

export function OutcomeBadge({ trace }: { trace: TraceSummary }): ReactNode {
  const { name, tone } = ENDINGS[trace.stop_reason ?? (trace.status === "waiting" ? "waiting" : "running")];
  return <Badge tone={tone}>{name}</Badge>;
}

/** How soon to read a trace again. */
export function paceFor(trace: TraceSummary | undefined): number {
  return trace?.stop_reason ? CALM_MS : LIVE_MS;
}
