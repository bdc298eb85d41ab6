import { NotFoundError } from "../../store/errors.ts";
import type { Run } from "../../store/run.ts";
import { sessionTopic } from "../../store/runs.ts";
import { changes } from "../../store/signals.ts";
import type { Store } from "../../store/store.ts";
import { resultOf } from "../events.ts";
import { waitForRun } from "../wait.ts";
import { toWire } from "../wire.ts";
import type { Catalog } from "./catalog.ts";
import { stateOnWire, ThreadState } from "./thread-state.ts";
import { streamRun, type WireEvent } from "./wire-stream.ts";

/** The state that a run leaves, or `__error__`, as JSON text. */
export async function joinRun(
  store: Store,
  catalog: Catalog,
  { id, session_id }: Run,
  signal: AbortSignal,
): Promise<string> {
  const run = await waitForRun(store, id, signal).catch((error: unknown) => {
    // It was rolled back.
    if (!(error instanceof NotFoundError)) throw error;
  });
  if (run?.outcome?.error) return toWire({ __error__: run.outcome.error });
  const result = run && (await resultOf(store, run));
  if (result !== undefined) return toWire(result);
  const state = await new ThreadState(store, catalog, await store.threads.get(session_id)).at();
  return toWire(state.values ?? {});
}

export const THREAD_MODES = ["run_modes", "lifecycle", "state_update"] as const;

/** How far a reader of a thread has come: the runs that finished before `since` are behind it. */
interface Cursor {
  since: number;
  /** Runs that finished at exactly `since`, and have been read. */
  done: string[];
  within?: { runId: string; after: number };
}

async function cursorAt(store: Store, lastEventId: string | undefined): Promise<Cursor> {
  if (lastEventId === "-" || lastEventId === "-1") return { since: 0, done: [] };
  const [runId = "", seq] = lastEventId?.split(":") ?? [];
  const run = await store.runs.find(runId);
  if (!run) return { since: Date.now(), done: [] };
  const since = run.updated_at;
  return seq === "end"
    ? { since, done: [runId] }
    : { since, done: [], within: { runId, after: Number(seq) || 0 } };
}

/** Every run on a thread from now on, or from an event's id, until the reader leaves or the thread is deleted. */
export async function* streamThread(
  store: Store,
  catalog: Catalog,
  threadId: string,
  { modes, lastEventId, signal }: { modes: string[]; lastEventId?: string; signal: AbortSignal },
): AsyncGenerator<WireEvent[]> {
  let cursor = await cursorAt(store, lastEventId);

  async function* relay(run: Run, after?: number): AsyncGenerator<WireEvent[]> {
    const wanted = modes.includes("run_modes") ? undefined : [];
    for await (const batch of streamRun(store, run, { after, modes: wanted, signal })) {
      const relayed: WireEvent[] = [];
      for (const { id, event, data } of batch) {
        if (event !== "end") relayed.push({ id: id === undefined ? id : `${run.id}:${id}`, event, data });
        else relayed.push(...(await ending(run, JSON.parse(data).status)));
      }
      yield relayed;
    }
  }

  // Clients take `end` to close the stream, so a run's end is told as metadata.
  async function ending(run: Run, run_status: string): Promise<WireEvent[]> {
    const done = {
      id: `${run.id}:end`,
      event: "metadata",
      data: toWire({ status: "run_done", run_id: run.id, run_status }),
    };
    if (!modes.includes("state_update")) return [done];
    const state = await new ThreadState(store, catalog, await store.threads.get(threadId)).at();
    return [{ event: "state_update", data: toWire(stateOnWire(state)) }, done];
  }

  for await (const _ of changes(store.database.signals, sessionTopic(threadId), signal)) {
    if (!(await store.threads.find(threadId))) return;
    for (;;) {
      const { since, done, within } = cursor;
      const id = (await store.events.runsSince(threadId, since, done.length + 1)).find(
        (each) => !done.includes(each),
      );
      const run = id && (await store.runs.find(id));
      if (!run) break;
      yield* relay(run, within?.runId === id ? within.after : undefined);
      const ended = (await store.runs.find(id))?.updated_at ?? since;
      cursor = { since: ended, done: ended === since ? [...done, id] : [id] };
    }
  }
}
