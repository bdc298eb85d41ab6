import type { Kysely } from "kysely";
import type { Dialect } from "../database.ts";
import { runStatements } from "./statements.ts";

export function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  // Namespaces are searched by range, which needs byte order.
  const byteOrder = dialect === "postgres" ? 'collate "C"' : "";
  return runStatements(
    db,
    `
    create table api_keys (
      hash text primary key,
      profile text not null,
      id text not null,
      name text,
      created_at bigint not null
    );

    create table assistants (
      profile text not null,
      id text not null,
      version integer not null,
      created_at bigint not null,
      updated_at bigint not null,
      primary key (profile, id)
    );

    create table assistant_versions (
      profile text not null,
      assistant_id text not null,
      version integer not null,
      graph_id text not null,
      name text not null,
      description text,
      config text not null,
      context text not null,
      metadata text not null,
      created_at bigint not null,
      primary key (profile, assistant_id, version),
      foreign key (profile, assistant_id) references assistants (profile, id) on delete cascade
    );

    create table items (
      profile text not null,
      namespace text ${byteOrder} not null,
      key text ${byteOrder} not null,
      value text not null,
      ttl_ms bigint,
      expires_at bigint,
      created_at bigint not null,
      updated_at bigint not null,
      primary key (profile, namespace, key)
    );
    create index expiring_items on items (profile, expires_at) where expires_at is not null;

    create table thread_settings (
      profile text not null,
      session_id text not null,
      graph_id text,
      config text,
      ttl_ms bigint,
      primary key (profile, session_id),
      foreign key (profile, session_id) references sessions (profile, id) on delete cascade
    );
    create index expiring_threads on thread_settings (profile) where ttl_ms is not null;

    create table crons (
      profile text not null,
      id text not null,
      assistant_id text,
      session_id text,
      schedule text not null,
      timezone text not null,
      task text not null,
      metadata text not null,
      enabled integer not null,
      end_at bigint,
      next_at bigint,
      last_run_id text,
      last_error text,
      created_at bigint not null,
      updated_at bigint not null,
      primary key (profile, id),
      foreign key (profile, session_id) references sessions (profile, id) on delete cascade
    );
    create index crons_by_time on crons (profile, next_at);
    create index crons_by_session on crons (profile, session_id);

    create index first_events on run_events (profile, run_id) where seq = 0;

    create table webhooks (
      profile text not null,
      id text not null,
      url text not null,
      run text not null,
      attempts integer not null,
      next_at bigint not null,
      primary key (profile, id)
    );
    create index webhooks_by_time on webhooks (profile, next_at);
    `,
  );
}
