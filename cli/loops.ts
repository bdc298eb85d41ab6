import { tellOwner } from "../channels/notify.ts";
import { runChannels } from "../channels/run.ts";
import { holdDuty } from "../runs/duty.ts";

import { runFinalizations } from "../sessions/finalization/work.ts";
import type { Store } from "../store/store.ts";
import { guardedFetch } from "../tools/web/guarded-fetch.ts";
import { runAlerts } from "../traces/alerts/watch.ts";
import type { BackgroundLoop } from "./gateway.ts";
import { note } from "./output.ts";

const watchAlerts: BackgroundLoop = (store, profile, stop) => {
  const notify = (text: string, inside: Store): Promise<void> => tellOwner(inside, profile(), text);
  return holdDuty(store, "alerts", stop, (signal) =>
    runAlerts(store, profile, signal, { post: guardedFetch, notify, log: note }),
  );
};

/** What the gateway does for each profile, besides turns, exports and the HTTP API's own loops. */
export const BACKGROUND_LOOPS: BackgroundLoop[] = [runChannels, runFinalizations, watchAlerts];
