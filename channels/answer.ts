import type { Progress } from "../nodes/progress.ts";
import { followStored } from "../runs/events.ts";
import { caveatOf, reportTurn } from "../runs/report.ts";
import { formatTurnCost } from "../store/cost.ts";
import type { Profile } from "../store/profile.ts";
import type { Run } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { redactorFor } from "../traces/redact.ts";
import { parseMarkdown } from "./format/markdown.ts";
import { type Block, paragraph } from "./format/markup.ts";

const aside = (text: string): Block => ({ spans: [{ text, italic: true }] });

/** What a chat is told of a finished run: the answer, why it fell short, any warnings, and the cost. */
export async function answerOf(store: Store, profile: Profile, run: Run): Promise<Block[]> {
  const redact = (text: string): string => redactorFor(profile).text(text);
  const report = await reportTurn(store, run);
  const notices = (await noticesOf(store, run)).map(redact).map(aside);
  // A pause is told by its cards, and a message cancelled in the queue by the reply to /stop.
  if (report.status === "waiting" || (report.status === "cancelled" && run.epoch === 0)) return notices;

  const caveat = caveatOf(report);
  const blocks = [
    ...parseMarkdown(report.answer ?? ""),
    ...(caveat ? [paragraph(redact(caveat))] : []),
    ...notices,
  ];
  if (report.cost.usd === 0 && blocks.length > 0) return blocks;
  return [...blocks, aside(formatTurnCost(report.cost_breakdown, report.workers_active > 0))];
}

/** Such as a spend limit that is nearly used up. The terminal shows these as they come. */
async function noticesOf(store: Store, run: Run): Promise<string[]> {
  const notices = new Set<string>();
  for await (const { page } of followStored(store, run.id, {})) {
    for (const { event, data } of page) {
      const progress: Progress | undefined = event === "custom" ? JSON.parse(data) : undefined;
      if (progress?.type === "notice") notices.add(progress.text);
    }
  }
  return [...notices];
}
