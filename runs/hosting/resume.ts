import { ConflictError } from "../../store/errors.ts";
import { isJsonObject } from "../../store/json-filter.ts";
import type { Run, RunRequest } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import type { Thread } from "../../store/threads.ts";
import type { NewRun } from "../enqueue.ts";
import { openInterrupts, type ThreadState } from "./thread-state.ts";

type Placement = Pick<NewRun, "request" | "turnId" | "first">;

const TOO_LATE = "That interrupt was already answered, or is no longer open. Read the thread's state again.";

/** The interrupts that a resume names. Any other value is itself the answer, to whichever is open. */
function namedIds(request: RunRequest): string[] {
  const resume = request.command?.resume;
  const keys = isJsonObject(resume) ? Object.keys(resume) : [];
  return keys.every((key) => /^[\da-f]{32}$/.test(key)) ? keys : [];
}

/** A run that paused or failed has a trace that the next one goes on with. */
function openTurn(last: Run | undefined): string | undefined {
  return last?.outcome?.paused || last?.outcome?.error ? last.turn_id : undefined;
}

/**
 * Works out how a run of a user's graph follows on from the last, and returns the check for the transaction
 * that queues it. An answer is bound to its interrupt there, so that a late duplicate cannot answer the next.
 */
export async function planResume(
  store: Store,
  thread: Thread | undefined,
  state: ThreadState | undefined,
  { request, strategy }: Pick<NewRun, "request" | "strategy">,
): Promise<(inside: Store) => Promise<Placement>> {
  const answer = request.command?.resume;
  const startsAfresh = request.input != null || request.checkpoint_id || thread?.status === "busy";
  if (answer == null && (startsAfresh || !thread)) return async () => ({ request });
  if (!thread || !state) throw new ConflictError("A new thread has nothing to resume.");
  const last = await store.runs.lastWorked(thread.id);
  if (answer == null) return async () => ({ request, turnId: openTurn(last) });

  const head = await state.at();
  const open = openInterrupts(head);
  const named = namedIds(request);
  if (head.tasks.length === 0 || named.some((id) => !open.includes(id))) throw new ConflictError(TOO_LATE);
  const isTopLevel = !request.config?.configurable?.checkpoint_ns;
  if (
    isTopLevel &&
    request.checkpoint_id &&
    request.checkpoint_id !== head.config.configurable?.checkpoint_id
  ) {
    throw new ConflictError(
      "A resume at an old checkpoint would reuse the old answer. Run from it with no input, then resume.",
    );
  }
  const resume = named.length === 0 && open.length === 1 ? { [String(open[0])]: answer } : answer;
  const bound = {
    ...request,
    command: { ...request.command, resume },
    ...(isTopLevel && { checkpoint_id: undefined }),
  };

  const mine = namedIds(bound);
  const answersOthers = (run: Run): boolean => {
    const theirs = namedIds(run.request);
    return mine.length > 0 && theirs.length > 0 && !theirs.some((id) => mine.includes(id));
  };
  return async (inside) => {
    await inside.sessions.update(thread.id, {});
    const latest = await inside.runs.lastWorked(thread.id);
    const due = (await inside.runs.unfinished(thread.id)).filter(
      (run) => run.not_before <= Date.now() || run.request.command?.resume != null,
    );
    const rivals = [
      ...(latest && latest.id !== last?.id ? [latest] : []),
      ...(strategy === "rollback" ? [] : due),
    ];
    if (!rivals.every(answersOthers)) throw new ConflictError(TOO_LATE);
    return { request: bound, turnId: openTurn(last), first: true };
  };
}
