import { Scoped } from "./scoped.ts";

export type AlertEvent = "fired" | "cleared";

export interface Alert {
  id: string;
  kind: "cost" | "p95" | "success" | "slow";
  message: string;
  value: number;
  threshold: number;
  trace_ids: string[];
  fired_at: number;
  cleared_at: number | null;
  /** The last event that the webhook has had. */
  posted: AlertEvent | null;
  /** The last event that the chats have had. */
  told: AlertEvent | null;
}

type JsonField = "value" | "threshold" | "trace_ids";
type AlertRow = Omit<Alert, JsonField> & Record<JsonField | "profile", string>;

export class Alerts extends Scoped<{ alerts: AlertRow }> {
  /** Those that are open or cleared after `time`, newest first. */
  async since(time: number): Promise<Alert[]> {
    const rows = await this.sql
      .selectFrom("alerts")
      .selectAll()
      .where("profile", "=", this.profile)
      .where((row) => row("cleared_at", "is", null).or("cleared_at", ">", time))
      .orderBy("fired_at", "desc")
      .execute();
    return rows.map(({ profile: _, value, threshold, trace_ids, ...row }) => ({
      ...row,
      value: Number(value),
      threshold: Number(threshold),
      trace_ids: JSON.parse(trace_ids),
    }));
  }

  /** Does nothing while another of its kind is open. */
  async open({ value, threshold, trace_ids, ...alert }: Alert): Promise<void> {
    const texts = {
      value: String(value),
      threshold: String(threshold),
      trace_ids: JSON.stringify(trace_ids),
    };
    await this.sql
      .insertInto("alerts")
      .values({ ...alert, ...texts, profile: this.profile })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async update(id: string, fields: Partial<Pick<Alert, "cleared_at" | "posted" | "told">>): Promise<void> {
    await this.sql
      .updateTable("alerts")
      .set(fields)
      .where("profile", "=", this.profile)
      .where("id", "=", id)
      .execute();
  }
}
