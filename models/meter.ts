import type { Lease } from "../store/lease.ts";
import type { Profile } from "../store/profile.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { Trace } from "../traces/trace.ts";

export type Role = "planner" | "executor" | "verifier" | "auxiliary";

/** On whose behalf a model is called: it decides the route, the limits and where the call is recorded. */
export interface Meter {
  profile: Profile;
  store: Store;
  session: Pick<Session, "id" | "lineage_id" | "model">;
  /** The task, for limits. A call with none still counts for its session and its day. */
  trace?: Trace;
  lease?: Lease;
  delegated?: boolean;
  /** Tells the user of a retry, a fallback or a limit that is near. */
  warn?(text: string): void;
}
