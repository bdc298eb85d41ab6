import type { SelectQueryBuilder } from "kysely";
import type { Chat } from "./inbox.ts";
import { Scoped } from "./scoped.ts";

/** An approval request as shown to one sender in one chat. The row goes when the request is settled. */
export interface Card extends Chat {
  /** What its buttons carry, and the outbox id of the message that holds them. */
  token: string;
  call_id: string;
  /** The platform's id for that message, once it is sent. */
  message_id: string | null;
}

interface Tables {
  cards: Card & { profile: string };
  outbox: { profile: string; id: string; status: string };
  tool_calls: { profile: string; id: string; status: string };
}

export class Cards extends Scoped<Tables> {
  private get rows(): SelectQueryBuilder<Tables, "cards", Card> {
    return this.sql.selectFrom("cards").selectAll().where("profile", "=", this.profile);
  }

  /** False if the chat already has a card for the call. */
  async add(card: Omit<Card, "message_id">): Promise<boolean> {
    const added = await this.sql
      .insertInto("cards")
      .values({ ...card, profile: this.profile })
      .onConflict((conflict) => conflict.doNothing())
      .returning("token")
      .executeTakeFirst();
    return added !== undefined;
  }

  all(): Promise<Card[]> {
    return this.rows.execute();
  }

  /** A token is good only in the chat, and for the sender, that it was sent to. */
  find({ channel, surface_id }: Chat, token: string): Promise<Card | undefined> {
    return this.rows
      .where("token", "=", token)
      .where("channel", "=", channel)
      .where("surface_id", "=", surface_id)
      .executeTakeFirst();
  }

  async markSent(token: string, messageId: string): Promise<void> {
    await this.sql
      .updateTable("cards")
      .set({ message_id: messageId })
      .where("profile", "=", this.profile)
      .where("token", "=", token)
      .execute();
  }

  /** Cards that have left the outbox and whose request no longer waits. */
  settled(): Promise<Card[]> {
    const queued = this.sql
      .selectFrom("outbox")
      .select("id")
      .where("profile", "=", this.profile)
      .where("status", "=", "pending");
    return this.rows
      .where("token", "not in", queued)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom("tool_calls")
              .select("id")
              .where("tool_calls.profile", "=", this.profile)
              .whereRef("tool_calls.id", "=", "cards.call_id")
              .where("status", "=", "asked"),
          ),
        ),
      )
      .execute();
  }

  /** False if it was removed already. */
  async remove(token: string): Promise<boolean> {
    const { numDeletedRows } = await this.sql
      .deleteFrom("cards")
      .where("profile", "=", this.profile)
      .where("token", "=", token)
      .executeTakeFirst();
    return numDeletedRows > 0;
  }
}
