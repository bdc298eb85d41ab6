import { type Kysely, type SelectQueryBuilder, sql } from "kysely";
import type { Database } from "./database.ts";
import { NotFoundError, UsageError } from "./errors.ts";

/** One profile's view of the database, inside or outside a transaction. */
export interface Scope {
  readonly database: Database;
  readonly profile: string;
  readonly sql: Kysely<unknown>;
  /** Signals a topic once the current transaction, if any, has committed. */
  notify(topic: string): void;
  transaction<T>(work: (scope: Scope) => Promise<T>): Promise<T>;
}

/** The base of each group of queries. Every query filters by `this.profile`, so that callers need not. */
export abstract class Scoped<Tables> {
  protected readonly sql: Kysely<Tables>;
  protected readonly profile: string;

  constructor(protected readonly scope: Scope) {
    this.sql = scope.sql as Kysely<Tables>;
    this.profile = scope.profile;
  }
}

/** The least string above every id that starts with `prefix`, so that a prefix search uses the index. */
export function afterPrefix(prefix: string): string {
  return `${prefix}\u{10ffff}`;
}

/** The row of `query` that a whole or shortened id means. @throws NotFoundError */
export async function byShortId<Tables, Table extends keyof Tables, Row extends { id: string }>(
  what: string,
  prefix: string,
  query: SelectQueryBuilder<Tables, Table, Row>,
): Promise<Row> {
  const id = sql.ref("id");
  const [first, second] = await query
    .where(id, ">=", prefix)
    .where(id, "<", afterPrefix(prefix))
    .orderBy(id)
    .limit(2)
    .execute();
  if (!first || !prefix) throw new NotFoundError(what);
  if (second && first.id !== prefix) {
    throw new UsageError(`More than one ${what} starts with "${prefix}". Type more of the id.`);
  }
  return first as Row;
}
