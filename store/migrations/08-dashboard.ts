import type { Kysely } from "kysely";
import { runStatements } from "./statements.ts";

export function up(db: Kysely<unknown>): Promise<void> {
  return runStatements(
    db,
    `
    create table dashboard_links (
      hash text primary key,
      profile text not null,
      expires_at bigint not null
    );

    create table dashboard_logins (
      hash text primary key,
      profile text not null,
      key_id text not null,
      expires_at bigint not null
    );
    `,
  );
}
