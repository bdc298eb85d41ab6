import type { Scope } from "./scoped.ts";

/**
 * Until the current transaction ends, holds off every process that asks for the same name in this profile.
 * An SQLite transaction already holds off all other writers.
 */
export async function lockName(scope: Scope, name: string): Promise<void> {
  if (scope.database.dialect !== "postgres") return;
  await scope.sql
    .selectNoFrom(({ fn, val }) => {
      const keys = [scope.profile, name].map((key) => fn("hashtext", [val(key)]));
      return fn("pg_advisory_xact_lock", keys).as("locked");
    })
    .execute();
}
