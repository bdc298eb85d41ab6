import { type Expression, type SqlBool, sql } from "kysely";
import { LeaseLostError } from "./errors.ts";
import type { Scope } from "./scoped.ts";

/** How long a silent process keeps its runs and duties. */
export const LEASE_MS = Number(process.env.ATHAR_LEASE_MS) || 30_000;

/** A worker's right to write for one run. Each takeover raises the epoch, which voids the old lease. */
export interface Lease {
  runId: string;
  epoch: number;
}

/** A condition for any write that must not happen once the lease has passed on. */
export function leaseHeld({ runId, epoch }: Lease): Expression<SqlBool> {
  return sql<SqlBool>`exists (select 1 from runs where id = ${runId} and epoch = ${epoch} and status = 'running')`;
}

/** In a transaction, this also holds off a takeover until the transaction ends, but not a heartbeat. */
export async function assertLease(scope: Scope, { runId, epoch }: Lease): Promise<void> {
  const lock = sql.raw(scope.database.dialect === "postgres" ? "for key share" : "");
  const { rows } =
    await sql`select 1 from runs where id = ${runId} and epoch = ${epoch} and status = 'running' ${lock}`.execute(
      scope.sql,
    );
  if (rows.length === 0) throw new LeaseLostError();
}
