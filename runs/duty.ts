import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "../store/store.ts";
import { HEARTBEAT_MS, isGone, LEASE_MS, newOwner } from "./owner.ts";

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/**
 * Runs `work` whenever this process holds the named duty, until `stop` aborts or `work` ends by itself.
 * The signal given to `work` aborts when the duty is lost, after which it is waited for again.
 */
export async function holdDuty(
  store: Store,
  name: string,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const owner = newOwner();
  const take = async (): Promise<boolean> => {
    const holder = (await store.duties.list()).find((duty) => duty.name === name);
    if (holder && holder.owner !== owner && !isGone(holder)) return false;
    return store.duties.take({ name, owner, lease_until: Date.now() + LEASE_MS }, holder?.owner);
  };
  const holds = (): Promise<boolean> => take().catch(() => false);

  while (!stop.aborted) {
    if (!(await holds())) {
      await pause(HEARTBEAT_MS, stop);
      continue;
    }
    const lost = new AbortController();
    const heartbeat = setInterval(() => void holds().then((held) => held || lost.abort()), HEARTBEAT_MS);
    try {
      await work(AbortSignal.any([stop, lost.signal]));
      if (!lost.signal.aborted) return;
    } finally {
      clearInterval(heartbeat);
      // If this fails, the lease lapses by itself.
      await store.duties.release(name, owner).catch(() => {});
    }
  }
}
