import type { Kysely } from "kysely";
import type { Store } from "./store.ts";

/**
 * Deletes every row of the store's profile. The tables are found by their `profile` column, so that a new one
 * cannot be missed. Those without it (messages, checkpoints, the search index, events) go with their parent rows.
 */
export function eraseProfile(store: Store): Promise<void> {
  return store.transaction(async (inside) => {
    const sql = inside.sql as Kysely<Record<string, { profile: string }>>;
    for (const { name, columns, isView } of await sql.introspection.getTables()) {
      if (isView || !columns.some((column) => column.name === "profile")) continue;
      await sql.deleteFrom(name).where("profile", "=", store.profile).execute();
    }
  });
}
