import { type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { type Lease, leaseHeld } from "./lease.ts";
import { byShortId, Scoped } from "./scoped.ts";

export type GrantScope = "once" | "session" | "always";

/** The review as it stood when the call was proposed: what a person sees is what is stored. */
export interface StoredReview {
  needs: { action: string | null; description: string }[];
  preview?: string;
  basis?: string;
  workspace: string | null;
  scopes: GrantScope[];
}

export interface CallResult {
  text: string;
  urls?: string[];
}

/** One row of the ledger, which alone gives a call the authority to run. */
export interface Call {
  id: string;
  session_id: string;
  turn_id: string;
  message_id: string;
  /** The model's own id for the call. */
  call_id: string;
  position: number;
  tool: string;
  args: Record<string, unknown>;
  review: StoredReview;
  /** asked → allowed | denied, then allowed → started → done | failed. */
  status: "asked" | "allowed" | "denied" | "started" | "done" | "failed";
  /** `policy` covers grants and trust too: all are checked again just before the call runs. */
  authority: "policy" | "person" | null;
  scope: GrantScope | null;
  reason: string | null;
  decided_by: string | null;
  decided_on: string | null;
  decided_at: number | null;
  /** Its step in the trace, once the tools node has reached it. */
  step_id: string | null;
  result: CallResult | null;
  created_at: number;
}

type CallRow = Omit<Call, "args" | "review" | "result"> & {
  profile: string;
  args: string;
  review: string;
  result: string | null;
};
type Tables = { tool_calls: CallRow };
type Change = Partial<Omit<Call, "id" | "args">>;

function decode({ profile: _, args, review, result, ...row }: CallRow): Call {
  return {
    ...row,
    args: JSON.parse(args),
    review: JSON.parse(review),
    result: result ? JSON.parse(result) : null,
  };
}

function encode({ review, result, ...plain }: Change): Partial<CallRow> {
  return {
    ...plain,
    ...(review && { review: JSON.stringify(review) }),
    ...(result && { result: JSON.stringify(result) }),
  };
}

const ASKED = sql<SqlBool>`tool_calls.status = 'asked'`;

/** A request is shown, and can be answered, only once its run has paused. */
const PAUSED = sql<SqlBool>`not exists (
  select 1 from runs
  where runs.profile = tool_calls.profile and runs.session_id = tool_calls.session_id and runs.status = 'running')`;

export class ToolCalls extends Scoped<Tables> {
  private get rows(): SelectQueryBuilder<Tables, "tool_calls", CallRow> {
    return this.sql.selectFrom("tool_calls").selectAll().where("profile", "=", this.profile);
  }

  /** Rows that exist already are left as they are. */
  async add(calls: Call[]): Promise<void> {
    if (calls.length === 0) return;
    const rows = calls.map((call) => ({
      ...encode(call),
      args: JSON.stringify(call.args),
      profile: this.profile,
    }));
    await this.sql
      .insertInto("tool_calls")
      .values(rows as CallRow[])
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async ofMessage(sessionId: string, messageId: string): Promise<Call[]> {
    const rows = await this.rows
      .where("session_id", "=", sessionId)
      .where("message_id", "=", messageId)
      .execute();
    return rows.map(decode).sort((a, b) => a.position - b.position);
  }

  async ofSteps(sessionId: string, stepIds: string[]): Promise<Call[]> {
    if (stepIds.length === 0) return [];
    return (
      await this.rows.where("session_id", "=", sessionId).where("step_id", "in", stepIds).execute()
    ).map(decode);
  }

  async resolve(prefix: string): Promise<Call> {
    return decode(await byShortId("approval", prefix, this.rows));
  }

  /** The calls that wait for a person, oldest first. */
  async waiting(sessionId?: string): Promise<Call[]> {
    let query = this.rows.where(ASKED).where(PAUSED);
    if (sessionId) query = query.where("session_id", "=", sessionId);
    return (await query.execute())
      .map(decode)
      .sort((a, b) => a.created_at - b.created_at || a.position - b.position);
  }

  /** What people approved and denied, newest first. */
  async decided(limit: number): Promise<Call[]> {
    const rows = await this.rows
      .where("decided_at", "is not", null)
      .orderBy("decided_at", "desc")
      .limit(limit)
      .execute();
    return rows.map(decode);
  }

  /** Compare-and-set on the status. Undefined when the row had moved on, or the lease has. */
  async move(id: string, from: Call["status"], change: Change, lease?: Lease): Promise<Call | undefined> {
    let query = this.sql
      .updateTable("tool_calls")
      .set(encode(change))
      .where("profile", "=", this.profile)
      .where("id", "=", id)
      .where("status", "=", from);
    if (lease) query = query.where(leaseHeld(lease));
    const row = await query.returningAll().executeTakeFirst();
    return row && decode(row);
  }

  /** Closes the session's open requests without a decision. */
  async withdraw(
    sessionId: string,
    reason: string,
    { exceptOfMessage = "", lease }: { exceptOfMessage?: string; lease?: Lease } = {},
  ): Promise<void> {
    const query = this.sql
      .updateTable("tool_calls")
      .set({ status: "denied", reason })
      .where("profile", "=", this.profile)
      .where("session_id", "=", sessionId)
      .where(ASKED)
      .where("message_id", "!=", exceptOfMessage);
    await (lease ? query.where(leaseHeld(lease)) : query).execute();
  }
}
