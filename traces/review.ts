import { UsageError } from "../store/errors.ts";
import type { Profile } from "../store/profile.ts";
import type { Store } from "../store/store.ts";
import type { Review } from "../store/traces.ts";
import { LIMITS, storedText } from "./bounds.ts";
import { redactorFor } from "./redact.ts";
import type { TraceSummary, TraceView } from "./shapes.ts";
import { listTraces, summariesOf, viewOf } from "./view.ts";
import { type Category, FAILURES, FINISHED, type QUEUES } from "./vocabulary.ts";

const RANDOM_TRACES = 5;

function noteOf(profile: Profile, note: string | undefined): string | null {
  return note?.trim() ? storedText(redactorFor(profile), note.trim(), LIMITS.note) : null;
}

async function reviewed(store: Store, id: string, fields: Review): Promise<TraceView> {
  const trace = await store.traces.resolve(id);
  await store.traces.review(trace.id, fields);
  return viewOf(store, { ...trace, ...fields });
}

/** The traces of a queue that nobody has marked yet. */
export async function reviewQueue(
  store: Store,
  queue: (typeof QUEUES)[number],
  limit: number,
): Promise<TraceSummary[]> {
  if (queue === "random") {
    return summariesOf(
      store,
      await store.traces.sample({ outcomes: FINISHED, marked: false }, RANDOM_TRACES),
    );
  }
  const filter = queue === "flagged" ? { flagged: true } : { outcomes: FAILURES };
  return listTraces(store, { ...filter, marked: false }, limit);
}

/** Records a reviewer's finding. Null takes it back. */
export function markTrace(
  store: Store,
  profile: Profile,
  id: string,
  mark: { category: Category; note?: string } | null,
): Promise<TraceView> {
  const fields = {
    marked_at: mark && Date.now(),
    category: mark?.category ?? null,
    note: noteOf(profile, mark?.note),
  };
  return reviewed(store, id, fields);
}

/** Puts a trace in the flagged queue. Null takes it out. */
export function flagTrace(
  store: Store,
  profile: Profile,
  id: string,
  flag: { note?: string } | null,
): Promise<TraceView> {
  return reviewed(store, id, { flagged_at: flag && Date.now(), flag_note: noteOf(profile, flag?.note) });
}

/** For `/flag`. Returns the trace's id. @throws UsageError if the session has had no turn. */
export async function flagLastTurn(
  store: Store,
  profile: Profile,
  sessionId: string,
  note?: string,
): Promise<string> {
  const [last] = await store.traces.list({ sessionId }, 1);
  if (!last) throw new UsageError("There is no turn to flag yet. Ask something first.");
  await flagTrace(store, profile, last.id, { note });
  return last.id;
}
