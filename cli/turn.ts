import { followTurn } from "../runs/follow-turn.ts";
import { caveatOf, reportTurn, type TurnReport } from "../runs/report.ts";
import { stopSession } from "../runs/turns.ts";
import { shortId } from "../sessions/labels.ts";
import { formatTurnCost } from "../store/cost.ts";
import { atharFor } from "../store/home.ts";
import type { Run } from "../store/run.ts";
import { approvalCard, howToDecide } from "./approval-card.ts";
import type { AgentContext } from "./context.ts";
import { EXIT } from "./exit-codes.ts";
import { note, paint, print, printData, warn } from "./output.ts";
import { describeProgress } from "./progress.ts";
import { terminalSender } from "./sender.ts";

function exitCodeOf({ status, error }: TurnReport): number {
  if (error?.error === "UsageError") return EXIT.usage;
  const codes = {
    answered: EXIT.done,
    waiting: EXIT.waiting,
    stopped: EXIT.limit,
    failed: EXIT.failed,
    cancelled: EXIT.cancelled,
  };
  return codes[status];
}

function nextStep(
  { status, approvals: [request], session_id }: TurnReport,
  profile: string,
): string | undefined {
  if (request) return howToDecide(request, profile);
  return status === "stopped" || status === "failed"
    ? `To go on: ${atharFor(profile)} resume ${shortId(session_id)}`
    : undefined;
}

export function showReport(
  report: TurnReport,
  profile: string,
  json: boolean | undefined,
  more: object = {},
): void {
  process.exitCode = exitCodeOf(report);
  const caveat = caveatOf(report);
  if (json) printData({ json }, { ...report, ...more }, String);
  else if (report.answer) print(report.answer);
  if (caveat) warn(caveat);
  if (json) return;

  for (const request of report.approvals) note(approvalCard(request, process.stderr));
  const next = nextStep(report, profile);
  if (next) note(next);
  const cost = formatTurnCost(report.cost_breakdown, report.workers_active > 0);
  note(paint("dim", `${cost} · trace ${shortId(report.trace_id)}`, process.stderr));
}

/** Works the turn in this process, as far as it goes, showing its steps. Ctrl+C cancels it; a second one quits. */
export async function carryTurn(
  { athar, store }: AgentContext,
  run: Run,
  quiet = false,
): Promise<TurnReport> {
  const cancel = (): void =>
    void stopSession(store, run.session_id, terminalSender(athar)).catch(() => process.exit(EXIT.cancelled));
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  const failed = new Promise<never>((_, reject) => {
    athar.worker.onError = reject;
  });
  athar.worker.adopt(store.profile, run.session_id);
  const following = new AbortController();
  try {
    const followed = followTurn(store, run, following.signal, (progress) => {
      const line =
        quiet && progress.type !== "notice" ? undefined : describeProgress(progress, process.stderr);
      if (line) note(line);
    });
    return await reportTurn(store, await Promise.race([followed, failed]));
  } finally {
    following.abort();
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
  }
}
