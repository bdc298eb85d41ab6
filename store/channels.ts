import type { ChannelName } from "./config/channels.ts";
import { Scoped } from "./scoped.ts";

export interface ChannelState {
  /** The bot's name or address, while it is connected. */
  account: string | null;
  /** Why it is not. */
  problem: string | null;
  /** Where the transport stopped reading. */
  cursor: string | null;
}

export interface Refusal {
  channel: ChannelName;
  sender: string;
  name: string | null;
  reason: string;
  refused_at: number;
}

interface Tables {
  channel_states: ChannelState & { profile: string; channel: ChannelName };
  refused_senders: Refusal & { profile: string };
}

const REFUSALS_KEPT = 10;

export class ChannelStates extends Scoped<Tables> {
  find(channel: ChannelName): Promise<ChannelState | undefined> {
    return this.sql
      .selectFrom("channel_states")
      .select(["account", "problem", "cursor"])
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .executeTakeFirst();
  }

  async update(channel: ChannelName, fields: Partial<ChannelState>): Promise<void> {
    await this.sql
      .insertInto("channel_states")
      .values({ profile: this.profile, channel, ...fields })
      .onConflict((conflict) => conflict.columns(["profile", "channel"]).doUpdateSet(fields))
      .execute();
  }

  /** Only each channel's latest few are kept, so strangers cannot fill the disk. */
  async refuse({ channel, sender, name, reason }: Omit<Refusal, "refused_at">): Promise<void> {
    const fields = { name, reason, refused_at: Date.now() };
    await this.sql
      .insertInto("refused_senders")
      .values({ profile: this.profile, channel, sender, ...fields })
      .onConflict((conflict) => conflict.columns(["profile", "channel", "sender"]).doUpdateSet(fields))
      .execute();
    const latest = this.sql
      .selectFrom("refused_senders")
      .select("sender")
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .orderBy("refused_at", "desc")
      .limit(REFUSALS_KEPT);
    await this.sql
      .deleteFrom("refused_senders")
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .where("sender", "not in", latest)
      .execute();
  }

  /** Newest first. */
  refusals(): Promise<Refusal[]> {
    return this.sql
      .selectFrom("refused_senders")
      .select(["channel", "sender", "name", "reason", "refused_at"])
      .where("profile", "=", this.profile)
      .orderBy("refused_at", "desc")
      .execute();
  }
}
