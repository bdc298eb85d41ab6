import type { Profile } from "../store/profile.ts";
import type { Store } from "../store/store.ts";
import { ownerChats } from "./chats.ts";
import { postText } from "./post.ts";

/** Tells the profile's owner something, such as an alert, in their direct chat on each channel. */
export function tellOwner(store: Store, profile: Profile, text: string): Promise<void> {
  return store.transaction(async (inside) => {
    for (const chat of ownerChats(profile)) await postText(inside, chat, text);
  });
}
