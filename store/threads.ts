import { type SelectQueryBuilder, sql } from "kysely";
import { NotFoundError } from "./errors.ts";
import { type JsonObject, matchesJson } from "./json-filter.ts";
import { countOf, type SortedPage } from "./paging.ts";
import { Scoped } from "./scoped.ts";
import { decodeSession, type Session, type SessionRow, type SessionTables } from "./sessions.ts";

/** A session as the thread protocol sees it. */
export interface Thread extends Session {
  /** The config that its runs have given it so far, which later runs inherit. */
  config: JsonObject;
}

export interface ThreadFilter {
  ids?: string[] | null;
  status?: Session["status"] | null;
  metadata?: JsonObject | null;
}

export type ThreadPage = SortedPage<"id" | "status" | "created_at" | "updated_at">;

interface Tables extends SessionTables {
  thread_settings: { profile: string; session_id: string; config: string | null; ttl_ms: number | null };
}

type Row = SessionRow & { config: string | null };

function decode({ config, ...row }: Row): Thread {
  return { ...decodeSession(row), config: JSON.parse(config ?? "{}") };
}

export class Threads extends Scoped<Tables> {
  private get rows(): SelectQueryBuilder<Tables, "sessions", Row> {
    const config = sql<string | null>`(select config from thread_settings
      where profile = sessions.profile and session_id = sessions.id)`;
    return this.sql
      .selectFrom("sessions")
      .selectAll()
      .select(config.as("config"))
      .where("profile", "=", this.profile);
  }

  private matching({ ids, status, metadata }: ThreadFilter): SelectQueryBuilder<Tables, "sessions", Row> {
    let query = this.rows.where("kind", "=", "chat");
    if (ids?.length) query = query.where("id", "in", ids);
    if (status) query = query.where("status", "=", status);
    if (metadata) query = query.where(matchesJson(this.scope.database.dialect, "metadata", metadata));
    return query;
  }

  async find(id: string): Promise<Thread | undefined> {
    const row = await this.rows.where("id", "=", id).executeTakeFirst();
    return row && decode(row);
  }

  async get(id: string): Promise<Thread> {
    const thread = await this.find(id);
    if (!thread) throw new NotFoundError("thread");
    return thread;
  }

  async search(filter: ThreadFilter, page: ThreadPage): Promise<Thread[]> {
    const rows = await this.matching(filter)
      .orderBy(page.sortBy, page.order)
      .orderBy("id", page.order)
      .limit(page.limit)
      .offset(page.offset)
      .execute();
    return rows.map(decode);
  }

  count(filter: ThreadFilter): Promise<number> {
    return countOf(this.matching(filter));
  }

  /** A thread with a time to live is deleted once it has been left alone for that long. */
  async configure(id: string, settings: { config: JsonObject } | { ttl_ms: number }): Promise<void> {
    const fields = "config" in settings ? { config: JSON.stringify(settings.config) } : settings;
    await this.sql
      .insertInto("thread_settings")
      .values({ ...fields, profile: this.profile, session_id: id })
      .onConflict((conflict) => conflict.columns(["profile", "session_id"]).doUpdateSet(fields))
      .execute();
  }

  async expiredIds(limit: number): Promise<string[]> {
    const rows = await this.sql
      .selectFrom("thread_settings as settings")
      .innerJoin("sessions", (join) =>
        join.onRef("sessions.profile", "=", "settings.profile").onRef("id", "=", "session_id"),
      )
      .select("id")
      .where("settings.profile", "=", this.profile)
      .where("ttl_ms", "is not", null)
      .where("status", "!=", "busy")
      .where(sql`updated_at + ttl_ms`, "<=", Date.now())
      .limit(limit)
      .execute();
    return rows.map((row) => row.id);
  }
}
