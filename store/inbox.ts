import type { ChannelName } from "./config/channels.ts";
import { Scoped } from "./scoped.ts";

/** One sender in one chat: a surface, as the channel tables name it. */
export interface Chat {
  channel: ChannelName;
  surface_id: string;
}

export interface InboxEntry extends Chat {
  id: string;
  /** 1 for what skips the queue. */
  control: number;
  created_at: number;
}

interface Tables {
  /** `message` is cleared once handled. The row stays for a while, so that a redelivery is known. */
  inbox: InboxEntry & { profile: string; position: number; message: string | null };
  chat_anchors: Chat & { profile: string; anchor: string; sent_at: number };
}

export const inboxTopic = (profile: string): string => `inbox:${profile}`;

/** Messages from chat services, stored before the service is told that they arrived. */
export class Inbox extends Scoped<Tables> {
  /** False if the message was received before. */
  async add(entry: InboxEntry, message: string): Promise<boolean> {
    const last = this.sql
      .selectFrom("inbox")
      .select((row) => row(row.fn.coalesce(row.fn.max("position"), row.lit(0)), "+", 1).as("next"))
      .where("profile", "=", this.profile)
      .where("channel", "=", entry.channel)
      .where("message", "is not", null);
    const added = await this.sql
      .insertInto("inbox")
      .values({ ...entry, profile: this.profile, position: last, message })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    if (added) this.scope.notify(inboxTopic(this.profile));
    return added !== undefined;
  }

  /** In order of arrival. */
  unhandled(channel: ChannelName): Promise<InboxEntry[]> {
    return this.sql
      .selectFrom("inbox")
      .select(["channel", "surface_id", "id", "control", "created_at"])
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .where("message", "is not", null)
      .orderBy("position")
      .execute();
  }

  /** Undefined once it has been handled. */
  async read({ channel, id }: InboxEntry): Promise<string | undefined> {
    const row = await this.sql
      .selectFrom("inbox")
      .select("message")
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .where("id", "=", id)
      .executeTakeFirst();
    return row?.message ?? undefined;
  }

  /** Marks the message as handled. False if it already was. */
  async take({ channel, id }: InboxEntry): Promise<boolean> {
    const taken = await this.sql
      .updateTable("inbox")
      .set({ message: null })
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .where("id", "=", id)
      .where("message", "is not", null)
      .returning("id")
      .executeTakeFirst();
    return taken !== undefined;
  }

  async forgetHandled(channel: ChannelName, before: number): Promise<void> {
    await this.sql
      .deleteFrom("inbox")
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .where("created_at", "<", before)
      .where("message", "is", null)
      .execute();
  }

  /** Keeps what a transport needs to reply to the chat's latest message. Messages can arrive out of order. */
  async setAnchor({ channel, surface_id }: Chat, anchor: string, sent_at: number): Promise<void> {
    await this.sql
      .insertInto("chat_anchors")
      .values({ profile: this.profile, channel, surface_id, anchor, sent_at })
      .onConflict((conflict) =>
        conflict
          .columns(["profile", "channel", "surface_id"])
          .doUpdateSet({ anchor, sent_at })
          .where("chat_anchors.sent_at", "<=", sent_at),
      )
      .execute();
  }

  async anchorOf({ channel, surface_id }: Chat): Promise<string | undefined> {
    const row = await this.sql
      .selectFrom("chat_anchors")
      .select("anchor")
      .where("profile", "=", this.profile)
      .where("channel", "=", channel)
      .where("surface_id", "=", surface_id)
      .executeTakeFirst();
    return row?.anchor;
  }
}
