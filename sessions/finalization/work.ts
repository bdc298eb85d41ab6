import { hasModel } from "../../models/route.ts";
import { pause } from "../../runs/duty.ts";
import { LEASE_MS } from "../../runs/owner.ts";
import { type Finalization, finalizationsTopic } from "../../store/finalizations.ts";
import type { Profile } from "../../store/profile.ts";
import type { Store } from "../../store/store.ts";
import { workJob } from "./job.ts";

/** Nothing signals that a model was added to config.yaml, or that a back-off is over. */
const LOOK_AGAIN_MS = 15_000;

/** Works the jobs that are due, and returns them as they were left. With no model they all wait. */
export async function workFinalizations(
  store: Store,
  profile: Profile,
  signal: AbortSignal,
): Promise<Finalization[]> {
  const worked: Finalization[] = [];
  while (hasModel({ profile }, "auxiliary") && !signal.aborted) {
    const job = await store.finalizations.claim(LEASE_MS);
    if (!job) break;
    const left = await workJob(store, profile, job, signal);
    if (left) worked.push(left);
  }
  return worked;
}

/** The same until `signal` aborts, for the gateway and an idle chat. Any number may run at once. */
export async function runFinalizations(
  store: Store,
  profile: () => Profile,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const woken = new AbortController();
    const wake = (): void => woken.abort();
    const unlisten = store.database.signals.listen(finalizationsTopic(store.profile), wake);
    signal.addEventListener("abort", wake);
    try {
      await workFinalizations(store, profile(), signal);
      await pause(LOOK_AGAIN_MS, woken.signal);
    } finally {
      unlisten();
      signal.removeEventListener("abort", wake);
    }
  }
}
