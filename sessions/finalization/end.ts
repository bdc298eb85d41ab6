import { messageOf, NotFoundError } from "../../store/errors.ts";
import type { Finalization } from "../../store/finalizations.ts";
import type { Store } from "../../store/store.ts";
import { oneLine } from "../../tools/visible.ts";

export type EndReason = "new" | "reset" | "exit" | "compact" | "one-shot" | "request";

const WARNING_LENGTH = 200;

/**
 * Lapses the session's grants and queues what was said in it for the memory. It can still be resumed, and its
 * surfaces keep it. There is no job when nothing was said since it last ended.
 */
export async function finalize(
  store: Store,
  sessionId: string,
  reason: EndReason,
): Promise<Finalization | undefined> {
  // Two transactions in one commit, so that the grants lapse even if the job cannot be queued.
  const [, job] = await Promise.all([
    store.grants.revokeForSession(sessionId),
    store.transaction(async (inside) => {
      const { workspace } = await inside.sessions.update(sessionId, { ended_at: Date.now() });
      const through_seq = await inside.messages.lastSeq(sessionId);
      return inside.finalizations.enqueue({ session_id: sessionId, workspace, reason, through_seq });
    }),
  ]);
  return job;
}

/** `finalize`, for a user who is on their way elsewhere: it never throws, and returns a warning if it failed. */
export async function endSession(
  store: Store,
  sessionId: string,
  reason: EndReason,
): Promise<string | undefined> {
  try {
    await finalize(store, sessionId, reason);
    return undefined;
  } catch (error) {
    if (error instanceof NotFoundError) return undefined;
    return `The session that ended could not be queued for memory: ${oneLine(messageOf(error), WARNING_LENGTH)}`;
  }
}
