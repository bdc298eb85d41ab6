import { caveatOf, reportTurn } from "../runs/report.ts";
import { currentSession } from "../sessions/surfaces.ts";
import { formatTurnCost } from "../store/cost.ts";
import type { Chat } from "../store/inbox.ts";
import type { Profile } from "../store/profile.ts";
import type { Run } from "../store/run.ts";
import { profileTopic } from "../store/runs.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { redactorFor } from "../traces/redact.ts";
import { closeSettledCards, openCard } from "./cards.ts";
import { addressOf, isAllowed, nameOf, parseChat, visitorIn } from "./chats.ts";
import { parseMarkdown } from "./format/markdown.ts";
import { type Block, paragraph } from "./format/markup.ts";
import { keepDoing, type Relay } from "./loops.ts";
import { post } from "./post.ts";

/** Turns finished runs and waiting requests into posts. It keeps nothing in memory, so a kill loses nothing. */
export function deliverReplies(relay: Relay): Promise<void> {
  const { store, profile } = relay;
  return keepDoing(relay, profileTopic(store.profile), async () => {
    await closeSettledCards(store);
    for (const runId of await store.replies.due()) {
      await store.transaction(async (inside) => {
        if (await inside.replies.take(runId))
          await postAnswer(inside, profile(), await inside.runs.get(runId));
      });
    }
    await postRequests(store, profile());
  });
}

async function postAnswer(store: Store, profile: Profile, run: Run): Promise<void> {
  const report = await reportTurn(store, run);
  // A pause is told by its cards, and a message cancelled in the queue by the reply to /stop.
  if (report.status === "waiting" || (report.status === "cancelled" && run.epoch === 0)) return;
  const session = await store.sessions.get(run.session_id);
  const caveat = caveatOf(report);
  const blocks: Block[] = parseMarkdown(report.answer ?? "");
  if (caveat) blocks.push(paragraph(redactorFor(profile).text(caveat)));
  if (report.cost.usd !== 0 || blocks.length === 0) {
    blocks.push({
      spans: [{ text: formatTurnCost(report.cost_breakdown, report.workers_active > 0), italic: true }],
    });
  }

  const subject: Block = { spans: [{ text: session.title ?? "Another session", bold: true }] };
  for (const { chat, attached } of await readersOf(store, profile, session, run.turn_id, run.updated_at)) {
    await post(store, chat, { blocks: attached ? blocks : [subject, ...blocks] });
  }
}

async function postRequests(store: Store, profile: Profile): Promise<void> {
  const sessionIds = await store.replies.sessionsAsking();
  if (sessionIds.length === 0) return;
  const shown = new Set((await store.cards.all()).map((card) => `${card.call_id} ${nameOf(card)}`));
  for (const id of sessionIds) {
    const [session, calls] = [await store.sessions.find(id), await store.calls.waiting(id)];
    if (!session || !calls[0]) continue;
    for (const { chat } of await readersOf(store, profile, session, calls[0].turn_id, Infinity)) {
      for (const call of calls) {
        if (!shown.has(`${call.id} ${nameOf(chat)}`)) await openCard(store, profile, chat, call);
      }
    }
  }
}

/** The chats attached to the session at `time`, and the one that asked for the turn, even if it has moved on. */
async function readersOf(
  store: Store,
  profile: Profile,
  session: Session,
  turnId: string,
  time: number,
): Promise<{ chat: Chat; attached: boolean }[]> {
  const readers = new Map<string, { chat: Chat; attached: boolean }>();
  const asker = askerOf(session, await store.runs.find(turnId));
  if (asker && isAllowed(profile, asker)) readers.set(nameOf(asker), { chat: asker, attached: false });

  for (const { kind, id, audience, attached_at } of await store.surfaces.of(session.id)) {
    const chat = parseChat(`${kind}:${id}`);
    if (!chat || attached_at > time || !isAllowed(profile, chat)) continue;
    if (audience === null) {
      // Attached on its behalf. Who reads a direct chat is known; for any other, its first message will tell.
      if (addressOf(chat).chat) continue;
      await currentSession(store, visitorIn(profile, chat, false));
    }
    readers.set(nameOf(chat), { chat, attached: true });
  }
  return [...readers.values()];
}

/** Clients can write any metadata, but not the surface that a run came from. */
function askerOf(session: Session, first: Run | undefined): Chat | undefined {
  const surface = first?.sender.surface;
  const scheduled = session.origin === "cron" && (surface === "cron" || surface === "athar");
  const chat = parseChat(String((scheduled ? session : first)?.metadata.reply_to));
  return scheduled || chat?.channel === surface ? chat : undefined;
}
