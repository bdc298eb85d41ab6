import { randomUUID } from "node:crypto";
import type { SelectQueryBuilder } from "kysely";
import { byShortId, Scoped } from "./scoped.ts";

export interface Grant {
  id: string;
  action: string;
  description: string;
  /** Null for an `always` grant. */
  session_id: string | null;
  /** Empty when it was given in a session with no workspace. */
  workspace: string;
  granted_by: string;
  granted_on: string;
  created_at: number;
}

type Tables = { grants: Grant & { profile: string } };

export class Grants extends Scoped<Tables> {
  private get rows(): SelectQueryBuilder<Tables, "grants", Grant> {
    return this.sql
      .selectFrom("grants")
      .select([
        "id",
        "action",
        "description",
        "session_id",
        "workspace",
        "granted_by",
        "granted_on",
        "created_at",
      ])
      .where("profile", "=", this.profile);
  }

  /** Giving a grant twice leaves one, so that one revocation ends it. */
  async add(grant: Omit<Grant, "id" | "created_at">): Promise<void> {
    const same = await this.rows
      .where("action", "=", grant.action)
      .where("workspace", "=", grant.workspace)
      .execute();
    if (same.some(({ session_id }) => session_id === grant.session_id)) return;
    await this.sql
      .insertInto("grants")
      .values({ ...grant, profile: this.profile, id: randomUUID(), created_at: Date.now() })
      .execute();
  }

  /** Those of `actions` that are granted to this session. */
  async covering(actions: string[], sessionId: string, workspace: string | null): Promise<Set<string>> {
    if (actions.length === 0) return new Set();
    const grants = await this.rows
      .where("action", "in", actions)
      .where("workspace", "=", workspace ?? "")
      .where((eb) => eb.or([eb("session_id", "is", null), eb("session_id", "=", sessionId)]))
      .execute();
    return new Set(grants.map(({ action }) => action));
  }

  list(): Promise<Grant[]> {
    return this.rows.orderBy("created_at").execute();
  }

  /** Takes a whole or shortened id. */
  async revoke(prefix: string): Promise<Grant> {
    const grant = await byShortId("grant", prefix, this.rows);
    await this.sql
      .deleteFrom("grants")
      .where("profile", "=", this.profile)
      .where("id", "=", grant.id)
      .execute();
    return grant;
  }

  async revokeForSession(sessionId: string): Promise<void> {
    await this.sql
      .deleteFrom("grants")
      .where("profile", "=", this.profile)
      .where("session_id", "=", sessionId)
      .execute();
  }
}
