import { isGone } from "../runs/owner.ts";
import type { Refusal } from "../store/channels.ts";
import type { ChannelName } from "../store/config/channels.ts";
import type { Profile } from "../store/profile.ts";
import type { Store } from "../store/store.ts";
import { CHANNEL_NAMES } from "./transports.ts";

/** Held by a gateway for each profile, channel or no channel, so it also tells whether one is running. */
export const RELAY_DUTY = "relay";
export const channelDuty = (name: ChannelName): string => `channel:${name}`;

export interface ChannelStatus {
  id: ChannelName;
  state: "connected" | "connecting" | "failing" | "stopped";
  account: string | null;
  problem: string | null;
  allowed: number;
  /** Messages not yet handled, not yet sent, and given up on. */
  inbox: number;
  outbox: number;
  undelivered: number;
  send_error: string | null;
}

export interface RelayStatus {
  /** The process and machine, as `pid@host`. Null when no gateway runs. */
  gateway: string | null;
  channels: ChannelStatus[];
  refused: (Omit<Refusal, "refused_at"> & { at: string })[];
}

/** Read from the database alone, so it works from any process and for a gateway that has died. */
export async function relayStatus(store: Store, profile: Profile): Promise<RelayStatus> {
  const holder = (await store.duties.list()).find((duty) => duty.name === RELAY_DUTY && !isGone(duty));
  const counts = await store.outbox.counts();
  const channels: ChannelStatus[] = [];
  for (const id of CHANNEL_NAMES) {
    const config = profile.config.channels[id];
    if (!config) continue;
    const { account = null, problem = null } = (holder && (await store.channels.find(id))) ?? {};
    const [pending, failed] = ["pending", "failed"].map((status) =>
      counts.find((row) => row.channel === id && row.status === status),
    );
    channels.push({
      id,
      state: !holder ? "stopped" : problem ? "failing" : account ? "connected" : "connecting",
      account,
      problem,
      allowed: config.allow.length,
      inbox: (await store.inbox.unhandled(id)).length,
      outbox: pending?.count ?? 0,
      undelivered: failed?.count ?? 0,
      send_error: pending?.error ?? failed?.error ?? null,
    });
  }
  const refusals = await store.channels.refusals();
  return {
    gateway: holder?.owner.replace(/:\w+@/, "@") ?? null,
    channels,
    refused: refusals.map(({ refused_at, ...refusal }) => ({
      ...refusal,
      at: new Date(refused_at).toISOString(),
    })),
  };
}
