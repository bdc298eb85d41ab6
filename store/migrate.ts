import { type Kysely, sql } from "kysely";
import type { Database, Dialect } from "./database.ts";
import { StorageError } from "./errors.ts";

export interface Migration {
  up(db: Kysely<unknown>, dialect: Dialect): Promise<void>;
}

/** In order. A released migration is never edited: append another. */
const MIGRATIONS: (() => Promise<Migration>)[] = [
  () => import("./migrations/01-sessions.ts"),
  () => import("./migrations/02-messages.ts"),
  () => import("./migrations/03-spend.ts"),
  () => import("./migrations/04-traces.ts"),
  () => import("./migrations/05-hosting.ts"),
  () => import("./migrations/06-memory.ts"),
  () => import("./migrations/07-channels.ts"),
  () => import("./migrations/08-dashboard.ts"),
];

async function versionOf(db: Kysely<unknown>): Promise<number> {
  const { rows } = await sql<{
    version: number | null;
  }>`select max(version) as version from migrations`.execute(db);
  return rows[0]?.version ?? 0;
}

export async function migrate({ sql: db, dialect }: Database): Promise<void> {
  // The usual start needs one read and no lock. On a new database the table is missing.
  if ((await versionOf(db).catch(() => 0)) === MIGRATIONS.length) return;

  const migrations = await Promise.all(MIGRATIONS.map((load) => load()));
  await db.transaction().execute(async (transaction) => {
    await sql`create table if not exists migrations (version integer primary key)`.execute(transaction);
    const found = await versionOf(transaction);
    if (found > migrations.length) {
      throw new StorageError(
        `The database has format ${found}, but this Athar reads up to ${migrations.length}. Upgrade Athar.`,
      );
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < found) continue;
      await migration.up(transaction, dialect);
      await sql`insert into migrations (version) values (${index + 1})`.execute(transaction);
    }
  });
}
