import type { CompiledQuery, Kysely } from "kysely";
import type { Database, Dialect } from "./database.ts";

const MARK = "\0argument:";

export interface RowKey {
  profile: string;
  id: string;
}

/** Outside a transaction or in one. */
type Connection = { sql: Kysely<unknown>; database: Pick<Database, "dialect"> };

/**
 * A query that is built once. Building costs more than SQLite takes to answer, which tells on those that every run
 * makes. `build` is given stand-ins for the arguments: it may pass them to the query as values, and nothing else.
 */
export function prepared<Tables, Arguments extends object, Row>(
  build: (sql: Kysely<Tables>, args: Arguments) => { compile(sql: Kysely<unknown>): CompiledQuery<Row> },
): (connection: Connection, args: Arguments) => Promise<Row[]> {
  const standIns = new Proxy({} as Arguments, { get: (_, name) => MARK + String(name) });
  const built: Partial<Record<Dialect, CompiledQuery<Row>>> = {};
  return async ({ sql, database: { dialect } }, args) => {
    built[dialect] ??= build(sql as Kysely<Tables>, standIns).compile(sql);
    const parameters = built[dialect].parameters.map((value) =>
      typeof value === "string" && value.startsWith(MARK)
        ? args[value.slice(MARK.length) as keyof Arguments]
        : value,
    );
    return (await sql.executeQuery<Row>({ ...built[dialect], parameters })).rows;
  };
}
