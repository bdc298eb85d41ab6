import { type Kysely, sql } from "kysely";

/** Runs statements that each end with a semicolon at the end of a line. */
export async function runStatements(db: Kysely<unknown>, script: string): Promise<void> {
  for (const statement of script.split(/;$/m)) {
    if (statement.trim()) await sql.raw(statement).execute(db);
  }
}
