import { sql } from "kysely";
import type { Scope } from "./scoped.ts";

/**
 * Until the current transaction ends, holds off every process that asks for the same name in this profile.
 * An SQLite transaction already holds off all other writers.
 */
export async function lockName(scope: Scope, name: string): Promise<void> {
  if (scope.database.dialect !== "postgres") return;
  await sql`select pg_advisory_xact_lock(hashtext(${scope.profile}), hashtext(${name}))`.execute(scope.sql);
}
