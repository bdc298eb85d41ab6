import type { Kysely } from "kysely";
import { runStatements } from "./statements.ts";

const OF_TRACE = "foreign key (profile, trace_id) references traces (profile, id) on delete cascade";

// Long texts come last in a row, and the two wide indexes cover search and metrics, so neither reads them.
export function up(db: Kysely<unknown>): Promise<void> {
  return runStatements(
    db,
    `
    create table traces (
      profile text not null,
      id text not null,
      session_id text not null,
      graph_id text not null,
      day text not null,
      outcome text not null,
      started_at bigint not null,
      active_at bigint not null,
      waited_ms bigint not null,
      duration_ms bigint,
      step_count integer not null,
      tools text not null,
      traceparent text,
      replay_of text,
      replay_from integer,
      flagged_at bigint,
      marked_at bigint,
      category text,
      keywords text not null,
      flag_note text,
      note text,
      error text,
      question text not null,
      answer text,
      primary key (profile, id),
      foreign key (profile, session_id) references sessions (profile, id) on delete cascade
    );
    create index traces_by_start
      on traces (profile, started_at, id, outcome, duration_ms, marked_at, category, tools, keywords);
    create index traces_by_day on traces (profile, day, outcome, duration_ms, started_at);
    create index traces_by_session on traces (profile, session_id, started_at, id);
    create index flagged_traces on traces (profile, started_at, id) where flagged_at is not null;

    create table trace_steps (
      profile text not null,
      trace_id text not null,
      n integer not null,
      id text not null,
      parent_id text,
      session_id text not null,
      checkpoint_id text,
      type text not null,
      name text not null,
      model text,
      started_at bigint not null,
      duration_ms bigint,
      fingerprint text,
      repeated integer not null,
      usage text,
      result_length bigint,
      error text,
      arguments text,
      result text,
      primary key (profile, trace_id, n),
      ${OF_TRACE}
    );
    create index open_steps on trace_steps (profile, trace_id, id) where duration_ms is null;
    create index steps_by_call on trace_steps (profile, trace_id, fingerprint, session_id) where fingerprint is not null;

    create table tool_days (
      profile text not null,
      day text not null,
      tool text not null,
      calls bigint not null,
      errors bigint not null,
      repeats bigint not null,
      tokens bigint not null,
      prompt_nanos bigint not null,
      unpriced bigint not null,
      unmeasured bigint not null,
      primary key (profile, day, tool)
    );

    create table trace_exports (
      profile text not null,
      destination text not null,
      trace_id text not null,
      n integer not null,
      due_at bigint not null,
      attempts integer not null,
      primary key (profile, trace_id, destination, n),
      ${OF_TRACE}
    );
    create index due_trace_exports on trace_exports (profile, destination, due_at);

    create table alerts (
      profile text not null,
      id text primary key,
      kind text not null,
      message text not null,
      value text not null,
      threshold text not null,
      trace_ids text not null,
      fired_at bigint not null,
      cleared_at bigint,
      posted text,
      told text
    );
    create unique index one_open_alert on alerts (profile, kind) where cleared_at is null;
    create index alerts_by_time on alerts (profile, fired_at);
    `,
  );
}
