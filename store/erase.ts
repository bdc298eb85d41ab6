import type { Kysely } from "kysely";
import { givingWay } from "./give-way.ts";
import type { Store } from "./store.ts";

type Tables = Record<string, { profile: string; id: string }>;

const SESSIONS_AT_ONCE = 10;
/** Goes with its runs, and has no index by profile. */
const SKIPPED = "run_events";

/** Nearly all of a profile hangs on its sessions. Other profiles' turns get the database between the batches. */
async function eraseSessions({ sql, profile }: Store): Promise<void> {
  const db = sql as Kysely<Tables>;
  const batch = db.selectFrom("sessions").select("id").where("profile", "=", profile).limit(SESSIONS_AT_ONCE);
  const deletion = db.deleteFrom("sessions").where("profile", "=", profile).where("id", "in", batch);
  while ((await givingWay(deletion.executeTakeFirstOrThrow())).numDeletedRows > 0);
}

/**
 * Deletes every row of the store's profile. The tables are found by their `profile` column, so that a new one
 * cannot be missed. Those without it (messages, checkpoints, the search index) go with their parent rows.
 */
export async function eraseProfile(store: Store): Promise<void> {
  await eraseSessions(store);
  await store.transaction(async (inside) => {
    const sql = inside.sql as Kysely<Tables>;
    for (const { name, columns, isView } of await sql.introspection.getTables()) {
      if (isView || name === SKIPPED || !columns.some((column) => column.name === "profile")) continue;
      await sql.deleteFrom(name).where("profile", "=", store.profile).execute();
    }
  });
}
