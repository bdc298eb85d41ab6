import { setTimeout as sleep } from "node:timers/promises";
import { Logger, type RunnerOptions, run, runMigrations } from "graphile-worker";
import type { Dispatch } from "../database.ts";
import { SCHEMA, type Server } from "./server.ts";

// A job only says which session has a run to start, and is done as soon as a gateway has claimed that run. The run's
// row, with its epoch, decides the rest: a job that is repeated, late or lost does no harm.

const JOBS_SCHEMA = `${SCHEMA}_jobs`;
const TASK = "start";
const JOBS_AT_ONCE = 4;
const RESTART_MS = 1000;
/** Unless it batches them, graphile-worker leaves the failure to record a job's end as an unhandled rejection. */
const BATCHED = { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } };

/** Adds a job in the transaction that queues a run, frees one from its owner, or ends one that others wait behind. */
export const DISPATCH_TRIGGER = `
  create function dispatch_run() returns trigger language plpgsql as $$ begin
    perform ${JOBS_SCHEMA}.add_job(
      '${TASK}', json_build_object('profile', new.profile, 'id', new.root_id), max_attempts => 5
    ) where exists (
      select 1 from ${SCHEMA}.runs
      where profile = new.profile and root_id = new.root_id and outcome is null
        and session_id = new.session_id and owner is null
    ); return null; end $$;
  create trigger dispatch_new_run after insert on runs
    for each row when (new.outcome is null) execute function dispatch_run();
  create trigger dispatch_next_run after update on runs
    for each row when (old.outcome is null and (new.outcome is not null or new.owner is null))
    execute function dispatch_run();
`;

async function withPool(server: Server, work: (options: RunnerOptions) => Promise<void>): Promise<void> {
  // graphile-worker looks for a "connect" listener. `Server` has already given each connection its error handler.
  const pgPool = server.pool(JOBS_AT_ONCE + 1).on("connect", () => {});
  const options = { pgPool, schema: JOBS_SCHEMA, logger: new Logger(() => () => {}), noHandleSignals: true };
  try {
    await server.explained(work(options));
  } finally {
    await pgPool.end();
  }
}

export function installDispatch(server: Server): Promise<void> {
  return withPool(server, runMigrations);
}

export async function dispatch(server: Server, ...[take, stop]: Parameters<Dispatch>): Promise<void> {
  const taskList = { [TASK]: (session: unknown) => take(session as Parameters<typeof take>[0]) };
  while (!stop.aborted) {
    // It stops by itself when the database is away for long. The worker reports that, and its sweep fills the gap.
    await withPool(server, async (options) => {
      const runner = await run({
        ...options,
        preset: BATCHED,
        taskList,
        parsedCronItems: [],
        concurrency: JOBS_AT_ONCE,
      });
      const end = (): void => void runner.stop().catch(() => {});
      if (stop.aborted) end();
      stop.addEventListener("abort", end);
      await runner.promise.finally(() => stop.removeEventListener("abort", end));
    }).catch(() => {});
    await sleep(RESTART_MS, undefined, { signal: stop }).catch(() => {});
  }
}
