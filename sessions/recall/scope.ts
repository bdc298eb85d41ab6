import { UsageError } from "../../store/errors.ts";
import type { MessageSearch } from "../../store/messages.ts";
import type { Session } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { type Visitor, visibleSessions } from "../visitor.ts";

export type RecallScope = Omit<MessageSearch, "query" | "limit">;

/** Of a chat user's sessions, recall searches the most recent so many. */
const MOST_SESSIONS = 500;

/**
 * What may be recalled into a session. The profile's owner, asking from the terminal or with a key, searches
 * every session. Otherwise it is only the sessions that each chat user in this one could open for themselves,
 * since all of them can read the answer.
 */
export async function scopeForTurn(
  store: Store,
  session: Session,
  askedInChat: boolean,
): Promise<RecallScope> {
  if (session.audience === "group") return { sessionIds: [] };
  const workspace = session.workspace ?? undefined;
  if (session.audience === "owner" && !askedInChat) return { workspace };

  const readers = new Set((await store.surfaces.membersOf(session.id)).map(({ principal }) => principal));
  if (session.principal) readers.add(session.principal);
  let shared: string[] | undefined;
  for (const principal of readers) {
    const own = new Set((await store.surfaces.sessionsOf({ principal }, MOST_SESSIONS)).map(({ id }) => id));
    shared = shared?.filter((id) => own.has(id)) ?? [...own];
  }
  return { workspace, sessionIds: shared ?? [] };
}

/** What a visitor may recall for their own eyes. */
export async function scopeForVisitor(
  store: Store,
  visitor: Visitor,
  session: Session,
): Promise<RecallScope> {
  if (visitor.audience === "group")
    throw new UsageError("Recall is off in groups, since others read the answer. Ask in a direct message.");
  const workspace = session.workspace ?? undefined;
  if (visitor.principal === null) return { workspace };
  return {
    workspace,
    sessionIds: (await visibleSessions(store, visitor, MOST_SESSIONS)).map(({ id }) => id),
  };
}
