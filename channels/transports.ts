import type { ChannelConfig, ChannelName } from "../store/config/channels.ts";
import type { Profile } from "../store/profile.ts";
import type { Transport } from "./transport.ts";

interface TransportModule<Name extends ChannelName> {
  open(config: ChannelConfig<Name>, profile: Profile): Transport;
}

/** Each client library is loaded only by a gateway that uses it. */
const MODULES: { [Name in ChannelName]: () => Promise<TransportModule<Name>> } = {
  telegram: () => import("./telegram/transport.ts"),
  discord: () => import("./discord/transport.ts"),
  whatsapp: () => import("./whatsapp/transport.ts"),
  email: () => import("./email/transport.ts"),
};

export const CHANNEL_NAMES = Object.keys(MODULES) as ChannelName[];

/** Connects to nothing yet. @throws UsageError if a secret is missing. */
export async function openTransport<Name extends ChannelName>(
  name: Name,
  config: ChannelConfig<Name>,
  profile: Profile,
): Promise<Transport> {
  return (await MODULES[name]()).open(config, profile);
}
