import { pause } from "../runs/duty.ts";
import type { Chat } from "../store/inbox.ts";
import { type OutboxEntry, outboxTopic } from "../store/outbox.ts";
import { addressOf, isAllowed } from "./chats.ts";
import { paragraph } from "./format/markup.ts";
import { toMessages } from "./format/split.ts";
import { backOffMs, type Channel, describeError, keepDoing, Lanes, log } from "./loops.ts";
import type { Post } from "./post.ts";
import { SendLater, type Transport, Undeliverable } from "./transport.ts";

const LONGEST_BACK_OFF_MS = 300_000;
const GIVE_UP_AFTER_MS = 7 * 86_400_000;

/** Empties the channel's outbox. On a stop it lets the sends in flight finish, so that none is repeated. */
export async function sendOutbox(channel: Channel): Promise<void> {
  const { store, name } = channel;
  const lanes = new Lanes(channel);
  await keepDoing(channel, outboxTopic(store.profile), async () => {
    for (const chat of await store.outbox.chatsWaiting(name))
      lanes.add(chat.surface_id, () => drain(channel, chat));
  });
  await lanes.allIdle();
}

async function drain(channel: Channel, chat: Chat): Promise<void> {
  while (!channel.signal.aborted) {
    const entry = await channel.store.outbox.next(chat);
    if (!entry || entry.not_before > Date.now()) return;
    await send(channel, entry).catch((error) => recordFailure(channel, entry, error));
  }
}

async function send({ store, profile, transport, signal }: Channel, entry: OutboxEntry): Promise<void> {
  if (!isAllowed(profile(), entry)) throw new Undeliverable("The recipient is no longer listed under allow.");
  const content: Post = JSON.parse(entry.content);
  const { replaces, buttons } = content;
  const to = { ...addressOf(entry), anchor: await store.inbox.anchorOf(entry) };
  const parts = partsOf(content, transport);
  if (parts.length === 0) return store.outbox.remove(entry.id);

  for (let index = entry.parts_sent; index < parts.length && !signal.aborted; index++) {
    const text = parts[index] as string;
    const last = index === parts.length - 1;
    const messageId =
      replaces && transport.edit
        ? await transport.edit(to, replaces.messageId, text)
        : await transport.send(to, { id: `${entry.id}_${index}`, text, buttons: last ? buttons : undefined });
    await store.transaction(async (inside) => {
      if (!last) return inside.outbox.update(entry.id, { parts_sent: index + 1 });
      if (buttons && messageId) await inside.cards.markSent(entry.id, messageId);
      await inside.outbox.remove(entry.id);
    });
    await pause(transport.pauseMs?.(to) ?? 0, signal);
  }
}

function partsOf(
  { blocks, details = [], buttons, replaces }: Post,
  { markup, limits, edit }: Transport,
): string[] {
  const plain = (some: Post["blocks"]): string[] => toMessages(some, markup, limits.text);
  if (replaces && !edit) return replaces.quiet ? [] : plain(blocks);
  if (!buttons && !replaces) return plain(blocks);
  if (!limits.card) {
    const lines = (buttons ?? []).map(({ label, data }) => paragraph(`${label}:\n${data}`));
    return plain([
      ...details,
      ...blocks,
      paragraph("To decide, reply with one of these commands."),
      ...lines,
    ]);
  }
  // Nothing is left out of a request, however long: the buttons go under its last part.
  const whole = toMessages([...details, ...blocks], markup, limits.card);
  if (whole.length === 1) return whole;
  return [...(replaces ? [] : plain(details)), ...toMessages(blocks, markup, limits.card)];
}

function recordFailure(channel: Channel, entry: OutboxEntry, failure: unknown): Promise<void> {
  const { store, profile, name } = channel;
  const error = describeError(profile(), failure);
  if (error !== entry.error) log(channel, `Sending on ${name}`, failure);
  if (failure instanceof Undeliverable || Date.now() - entry.created_at > GIVE_UP_AFTER_MS) {
    return store.outbox.update(entry.id, { status: "failed", error });
  }
  const waitMs = failure instanceof SendLater ? failure.afterMs : 0;
  return store.outbox.update(entry.id, {
    attempts: entry.attempts + 1,
    not_before: Date.now() + Math.max(waitMs, backOffMs(entry.attempts, LONGEST_BACK_OFF_MS)),
    error,
  });
}
