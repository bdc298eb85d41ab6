import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../store/errors.ts";

/** Runs `work` now and after each pause until `signal` aborts. A failure is reported once, not at every try. */
export async function every(
  pauseMs: number,
  signal: AbortSignal,
  work: () => Promise<void>,
  report: (message: string) => void,
): Promise<void> {
  let reported: string | undefined;
  while (!signal.aborted) {
    const failure = await work().then(() => undefined, messageOf);
    if (failure && failure !== reported && !signal.aborted) report(failure);
    reported = failure;
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
