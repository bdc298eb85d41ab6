import { messageOf } from "../../store/errors.ts";
import { changes } from "../../store/signals.ts";
import type { Store } from "../../store/store.ts";

// Timers stop while a laptop sleeps, so the clock is read again at least this often.
const LONGEST_WAIT_MS = 60_000;
const RETRY_MS = 5_000;

/** Calls `work` now, whenever `topic` is signalled, and at the time that it last returned, until `stop` aborts. */
export async function workWhenDue(
  store: Store,
  topic: string,
  stop: AbortSignal,
  work: () => Promise<number | undefined>,
): Promise<void> {
  let alarm: NodeJS.Timeout | undefined;
  for await (const _ of changes(store.database.signals, topic, stop)) {
    clearTimeout(alarm);
    const due = await work().catch((error: unknown) => {
      console.error(`${topic} will be tried again: ${messageOf(error)}`);
      return Date.now() + RETRY_MS;
    });
    if (due === undefined) continue;
    alarm = setTimeout(() => store.notify(topic), Math.min(due - Date.now(), LONGEST_WAIT_MS));
  }
  clearTimeout(alarm);
}
