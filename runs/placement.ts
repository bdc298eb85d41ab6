import { existsSync } from "node:fs";
import { workspaceFor } from "../nodes/open-turn.ts";
import { messageOf } from "../store/errors.ts";
import type { Profile } from "../store/profile.ts";
import type { Ticket } from "../store/queue.ts";
import type { Store } from "../store/store.ts";
import { AGENT } from "./enqueue.ts";

/** Why this machine must leave a run to another, if it must: it lacks the profile's folder, or the workspace. */
export async function obstacleTo(
  ticket: Ticket,
  store: Store,
  profileOf: (name: string) => Profile,
): Promise<string | undefined> {
  // Closing a cancelled turn runs no tool and calls no model.
  if (ticket.cancel) return undefined;
  let profile: Profile;
  try {
    profile = profileOf(ticket.profile);
  } catch {
    // A broken config.yaml is broken everywhere. The run fails with its line number.
    return undefined;
  }
  if (!existsSync(profile.folder)) return `The profile folder ${profile.folder} does not exist.`;
  const session = ticket.graph_id === AGENT && (await store.sessions.find(ticket.session_id));
  try {
    if (session) workspaceFor(session, profile);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
