import { profileTopic } from "../store/runs.ts";
import { addressOf, isAllowed } from "./chats.ts";
import { type Channel, keepDoing } from "./loops.ts";

/** Shows "typing" in each chat whose session is at work, whichever surface or process began the turn. */
export async function showTyping(channel: Channel): Promise<void> {
  const { store, profile, name, transport } = channel;
  const { typing } = transport;
  if (!typing) return;
  const shownUntil = new Map<string, number>();
  await keepDoing(channel, profileTopic(store.profile), async () => {
    const chats = await store.replies.chatsAtWork(name);
    for (const [id, until] of shownUntil) {
      if (until <= Date.now() || !chats.some((chat) => chat.surface_id === id)) shownUntil.delete(id);
    }
    for (const chat of chats) {
      if (shownUntil.has(chat.surface_id) || !isAllowed(profile(), chat)) continue;
      shownUntil.set(chat.surface_id, Date.now() + typing.lastsMs - 1500);
      // Only a courtesy: if the platform is failing, the outbox will say so.
      typing.show({ ...addressOf(chat), anchor: await store.inbox.anchorOf(chat) }).catch(() => {});
    }
  });
}
