import type { SelectQueryBuilder } from "kysely";
import { lockName } from "./named-lock.ts";
import { byShortId, Scoped } from "./scoped.ts";
import { decodeSession, type Session, type SessionRow, type SessionTables } from "./sessions.ts";

export const SURFACE_KINDS = ["cli", "telegram", "discord", "whatsapp", "email"] as const;

/** A place where messages are typed: a folder for the terminal, one sender in one chat for a channel. */
export interface Surface {
  kind: (typeof SURFACE_KINDS)[number];
  id: string;
}

export interface Attachment extends Surface {
  session_id: string;
  principal: string | null;
  /** Null until someone writes from a surface that was attached on their behalf: send nothing there yet. */
  audience: Session["audience"] | null;
  attached_at: number;
}

/** A chat user, and with `surfaceId` only in that one chat. */
export interface Member {
  principal: string;
  surfaceId?: string;
}

export interface SurfaceTables extends SessionTables {
  surfaces: Attachment & { profile: string };
  session_members: { profile: string; session_id: string; principal: string; surface_id: string };
  handoff_codes: { profile: string; code: string; session_id: string; expires_at: number };
  handoff_guesses: { profile: string; guesser: string; guesses: number; expires_at: number };
}

/** Which surface points at which session, who has been let into each, and the codes that let them in. */
export class Surfaces extends Scoped<SurfaceTables> {
  private get rows(): SelectQueryBuilder<SurfaceTables, "surfaces", Attachment> {
    return this.sql
      .selectFrom("surfaces")
      .select(["kind", "id", "session_id", "principal", "audience", "attached_at"])
      .where("profile", "=", this.profile);
  }

  find({ kind, id }: Surface): Promise<Attachment | undefined> {
    return this.rows.where("kind", "=", kind).where("id", "=", id).executeTakeFirst();
  }

  /** The surfaces that point at any of these sessions, in the order that they attached. */
  async of(...sessionIds: string[]): Promise<Attachment[]> {
    if (sessionIds.length === 0) return [];
    const attachments = await this.rows.where("session_id", "in", sessionIds).execute();
    return attachments.sort((a, b) => a.attached_at - b.attached_at);
  }

  list(page: { limit: number; offset?: number }): Promise<Attachment[]> {
    return this.rows
      .orderBy("kind")
      .orderBy("id")
      .limit(page.limit)
      .offset(page.offset ?? 0)
      .execute();
  }

  /** In a transaction, holds off others that would move this surface. */
  lock({ kind, id }: Surface): Promise<void> {
    return lockName(this.scope, `surface:${kind}:${id}`);
  }

  /** `attached_at` moves only with the session, since a channel sends a chat what was said after it. */
  async point({ kind, id, ...target }: Omit<Attachment, "attached_at">): Promise<void> {
    const known = await this.find({ kind, id });
    const fields = {
      ...target,
      attached_at: known?.session_id === target.session_id ? known.attached_at : Date.now(),
    };
    await this.sql
      .insertInto("surfaces")
      .values({ profile: this.profile, kind, id, ...fields })
      .onConflict((conflict) => conflict.columns(["profile", "kind", "id"]).doUpdateSet(fields))
      .execute();
  }

  async addMember(sessionId: string, { principal, surfaceId }: Required<Member>): Promise<void> {
    await this.sql
      .insertInto("session_members")
      .values({ profile: this.profile, session_id: sessionId, principal, surface_id: surfaceId })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  membersOf(sessionId: string): Promise<Required<Member>[]> {
    return this.sql
      .selectFrom("session_members")
      .select(["principal", "surface_id as surfaceId"])
      .where("profile", "=", this.profile)
      .where("session_id", "=", sessionId)
      .execute();
  }

  private joinedBy({
    principal,
    surfaceId,
  }: Member): SelectQueryBuilder<SurfaceTables, "sessions", SessionRow> {
    let joined = this.sql
      .selectFrom("session_members")
      .select("session_id")
      .where("profile", "=", this.profile)
      .where("principal", "=", principal);
    if (surfaceId !== undefined) joined = joined.where("surface_id", "=", surfaceId);
    return this.sql
      .selectFrom("sessions")
      .selectAll()
      .where("profile", "=", this.profile)
      .where("id", "in", joined);
  }

  /** The sessions that a chat user began or attached to, most recently used first. */
  async sessionsOf(member: Member, limit: number): Promise<Session[]> {
    const rows = await this.joinedBy(member).orderBy("updated_at", "desc").limit(limit).execute();
    return rows.map(decodeSession);
  }

  /** Like `sessions.resolve`, as if no other sessions existed. */
  async resolveFor(member: Member, prefix: string): Promise<Session> {
    return decodeSession(await byShortId("session", prefix, this.joinedBy(member)));
  }

  /** False if the code is already in use. */
  async addCode(code: string, sessionId: string, expiresAt: number): Promise<boolean> {
    await this.sql
      .deleteFrom("handoff_codes")
      .where("profile", "=", this.profile)
      .where("expires_at", "<=", Date.now())
      .execute();
    const added = await this.sql
      .insertInto("handoff_codes")
      .values({ profile: this.profile, code, session_id: sessionId, expires_at: expiresAt })
      .onConflict((conflict) => conflict.doNothing())
      .returning("code")
      .executeTakeFirst();
    return added !== undefined;
  }

  /** Uses the code up, and returns its session's id. */
  async takeCode(code: string): Promise<string | undefined> {
    const taken = await this.sql
      .deleteFrom("handoff_codes")
      .where("profile", "=", this.profile)
      .where("code", "=", code)
      .where("expires_at", ">", Date.now())
      .returning("session_id")
      .executeTakeFirst();
    return taken?.session_id;
  }

  /** Adds to the guesser's count, which lapses `windowMs` after their first guess, and returns it. */
  async countGuesses(guesser: string, change: number, windowMs: number): Promise<number> {
    const now = Date.now();
    await this.sql
      .deleteFrom("handoff_guesses")
      .where("profile", "=", this.profile)
      .where("expires_at", "<=", now)
      .execute();
    const { guesses } = await this.sql
      .insertInto("handoff_guesses")
      .values({ profile: this.profile, guesser, guesses: change, expires_at: now + windowMs })
      .onConflict((conflict) =>
        conflict
          .columns(["profile", "guesser"])
          .doUpdateSet((row) => ({ guesses: row("handoff_guesses.guesses", "+", change) })),
      )
      .returning("guesses")
      .executeTakeFirstOrThrow();
    return guesses;
  }
}
