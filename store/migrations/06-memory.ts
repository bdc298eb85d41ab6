import type { Kysely } from "kysely";
import { runStatements } from "./statements.ts";

const OF_SESSION = "foreign key (profile, session_id) references sessions (profile, id) on delete cascade";

export function up(db: Kysely<unknown>): Promise<void> {
  return runStatements(
    db,
    `
    create table surfaces (
      profile text not null,
      kind text not null,
      id text not null,
      session_id text not null,
      principal text,
      audience text,
      attached_at bigint not null,
      primary key (profile, kind, id),
      ${OF_SESSION}
    );
    create index surfaces_by_session on surfaces (profile, session_id);

    create table session_members (
      profile text not null,
      session_id text not null,
      principal text not null,
      surface_id text not null,
      primary key (profile, session_id, principal, surface_id),
      ${OF_SESSION}
    );
    create index members_by_principal on session_members (profile, principal, session_id);

    create table handoff_codes (
      profile text not null,
      code text not null,
      session_id text not null,
      expires_at bigint not null,
      primary key (profile, code),
      ${OF_SESSION}
    );

    create table handoff_guesses (
      profile text not null,
      guesser text not null,
      guesses integer not null,
      expires_at bigint not null,
      primary key (profile, guesser)
    );

    create table finalizations (
      profile text not null,
      id text not null,
      session_id text not null,
      workspace text,
      reason text not null,
      after_seq bigint not null,
      through_seq bigint not null,
      status text not null,
      attempts integer not null,
      epoch integer not null,
      due_at bigint not null,
      learned integer not null,
      error text,
      created_at bigint not null,
      updated_at bigint not null,
      primary key (profile, id),
      ${OF_SESSION}
    );
    create index finalizations_by_status on finalizations (profile, status, due_at);
    create index finalizations_by_creation on finalizations (profile, created_at);
    create index finalizations_by_session on finalizations (profile, session_id);

    create table finalized_through (
      profile text not null,
      session_id text not null,
      seq bigint not null,
      primary key (profile, session_id),
      ${OF_SESSION}
    );

    create table facts (
      profile text not null,
      id text not null,
      session_id text not null,
      text text,
      quote text not null,
      said_at bigint not null,
      primary key (profile, id),
      ${OF_SESSION}
    );
    create index facts_by_session on facts (profile, session_id);
    create index standing_facts on facts (profile, text) where text is not null;
    `,
  );
}
