import type { Alert } from "../../store/alerts.ts";
import type { Thresholds } from "../../store/config/thresholds.ts";
import type { Store } from "../../store/store.ts";
import type { AlertView } from "../shapes.ts";
import { isoTime } from "../vocabulary.ts";
import { findings } from "./rules.ts";

export function alertView({
  posted: _posted,
  told: _told,
  fired_at,
  cleared_at,
  ...alert
}: Alert): AlertView {
  return {
    ...alert,
    fired_at: isoTime(fired_at),
    cleared_at: cleared_at === null ? null : isoTime(cleared_at),
  };
}

/** Works out the alerts that hold now, and which of the stored ones no longer do. It writes nothing. */
export async function assess(
  store: Store,
  thresholds: Thresholds,
): Promise<{ holding: Alert[]; over: Alert[] }> {
  const now = Date.now();
  const open = await store.alerts.since(now);
  const found = await findings(store, thresholds, open);
  const fresh = { fired_at: now, cleared_at: null, posted: null, told: null };
  return {
    holding: found.map((finding) => ({
      id: `${store.profile}-${finding.kind}-${now}`,
      ...fresh,
      ...open.find(({ kind }) => kind === finding.kind),
      ...finding,
    })),
    over: open.filter((alert) => !found.some(({ kind }) => kind === alert.kind)),
  };
}

/** Needs no gateway. */
export async function currentAlerts(store: Store, thresholds: Thresholds): Promise<AlertView[]> {
  return (await assess(store, thresholds)).holding.map(alertView);
}
