import type { Kysely } from "kysely";
import { runStatements } from "./statements.ts";

const OF_SESSION = "foreign key (profile, session_id) references sessions (profile, id) on delete cascade";

export function up(db: Kysely<unknown>): Promise<void> {
  return runStatements(
    db,
    `
    create table sessions (
      profile text not null,
      id text not null,
      kind text not null,
      origin text not null,
      principal text,
      audience text not null,
      title text,
      workspace text,
      model text,
      parent_id text,
      lineage_id text not null,
      status text not null,
      metadata text not null,
      briefing text,
      compaction text,
      created_at bigint not null,
      updated_at bigint not null,
      ended_at bigint,
      primary key (profile, id)
    );
    create index sessions_by_update on sessions (profile, kind, updated_at);
    create index sessions_by_creation on sessions (profile, kind, created_at);
    create index sessions_by_parent on sessions (profile, parent_id) where parent_id is not null;

    create table runs (
      id text primary key,
      profile text not null,
      session_id text not null,
      root_id text not null,
      turn_id text not null,
      graph_id text not null,
      assistant_id text not null,
      sender text not null,
      status text not null,
      strategy text not null,
      request text not null,
      metadata text not null,
      outcome text,
      position bigint not null,
      not_before bigint not null,
      owner text,
      epoch integer not null,
      attempts integer not null,
      lease_until bigint,
      cancel text,
      created_at bigint not null,
      updated_at bigint not null,
      ${OF_SESSION}
    );
    create unique index one_running_run on runs (profile, session_id) where status = 'running';
    create index runs_by_session on runs (profile, session_id, created_at);
    create index worked_runs on runs (profile, session_id, updated_at) where outcome is not null;
    create index runs_by_turn on runs (turn_id);
    create index unfinished_runs on runs (profile, root_id) where outcome is null;

    create table run_events (
      run_id text not null references runs (id) on delete cascade,
      seq integer not null,
      profile text not null,
      event text not null,
      data text not null,
      primary key (run_id, seq)
    );

    create table tool_calls (
      profile text not null,
      id text not null,
      session_id text not null,
      turn_id text not null,
      message_id text not null,
      call_id text not null,
      position integer not null,
      tool text not null,
      args text not null,
      review text not null,
      status text not null,
      authority text,
      scope text,
      reason text,
      decided_by text,
      decided_on text,
      decided_at bigint,
      step_id text,
      result text,
      created_at bigint not null,
      primary key (profile, id),
      ${OF_SESSION}
    );
    create index tool_calls_by_message on tool_calls (profile, session_id, message_id);
    create index decided_tool_calls on tool_calls (profile, decided_at) where decided_at is not null;
    create index asked_tool_calls on tool_calls (profile, session_id) where status = 'asked';

    create table grants (
      profile text not null,
      id text not null,
      action text not null,
      description text not null,
      session_id text,
      workspace text not null,
      granted_by text not null,
      granted_on text not null,
      created_at bigint not null,
      primary key (profile, id),
      ${OF_SESSION}
    );
    create index grants_by_action on grants (profile, action);
    create index grants_by_session on grants (profile, session_id);

    create table trusted_folders (
      profile text not null,
      folder text not null,
      created_at bigint not null,
      primary key (profile, folder)
    );

    create table duties (
      profile text not null,
      name text not null,
      owner text not null,
      lease_until bigint not null,
      primary key (profile, name)
    );
    `,
  );
}
