import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { messageOf, StorageError, UsageError } from "../errors.ts";
import { LEASE_MS } from "../lease.ts";

/** A deadlock or a long wait for a lock. Nothing was written, so the work can be done again. */
class ContendedError extends StorageError {}

/** The server could not be reached, or dropped the connection. */
class UnreachableError extends StorageError {}

type Cure = [code: RegExp, kind: typeof StorageError, advice: string];

/** By SQLSTATE. The first match counts. */
const CURES: Cure[] = [
  [/^(40P01|40001|55P03)/, ContendedError, "is locked by another process. Try again"],
  [/^28/, StorageError, "refused the login. Check the user and password in ATHAR_DATABASE_URL"],
  [/^3D000/, StorageError, "does not exist. Make it with createdb, or correct ATHAR_DATABASE_URL"],
  [/^42501/, StorageError, "does not let this user write. Make the user its owner"],
  [/^25006/, StorageError, "is read-only. Point ATHAR_DATABASE_URL at the primary"],
  [/^53300/, UnreachableError, "has no free connection. Raise max_connections, or run fewer gateways"],
  [/^(53|58)/, StorageError, "could not be written. Free some disk space or memory on its server"],
  [/^57014/, StorageError, "took too long to answer. Try again"],
  [/^(08|57P|25P03)/, UnreachableError, "cannot be reached. Check that it is up, and ATHAR_DATABASE_URL"],
  [/^0A000/, StorageError, "was changed by a newer Athar. Upgrade this one"],
  [/^XX/, StorageError, "is corrupt. Restore a backup"],
];

/** Gives what pg threw its cause and cure. Faults in a query pass through, without the row that they quote. */
export function explainFailure(error: unknown, label: string): unknown {
  // An error that is not the server's own is the connection's.
  const code = error instanceof pg.DatabaseError ? String(error.code) : "08006";
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const [, Kind, advice] = CURES.find(([codes]) => codes.test(code)) ?? [];
  if (Kind) return new Kind(`The database ${label} ${advice} (${cause}).`);
  if (code === "54000")
    return new UsageError(`An id, name or key is too long. Keep it under 2,000 bytes (${cause}).`);
  return Object.assign(error as object, { detail: undefined });
}

/** Whether the connection that gave this error is unfit to be used again. */
export function isLostConnection(error: unknown): boolean {
  return error instanceof StorageError && !(error instanceof ContendedError);
}

async function retrying<T>(
  kind: typeof StorageError,
  patienceMs: number,
  attempt: () => Promise<T>,
): Promise<T> {
  const deadline = performance.now() + patienceMs;
  for (let pause = 5; ; pause = Math.min(pause * 2, 250)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof kind) || performance.now() > deadline) throw error;
      await sleep(pause * (0.5 + Math.random()));
    }
  }
}

/** Repeats a lone statement, or a whole transaction, for longer than a frozen process can keep a lock. */
export function whenUncontended<T>(attempt: () => Promise<T>): Promise<T> {
  return retrying(ContendedError, 2 * LEASE_MS, attempt);
}

/** Waits out a quick restart of the server. Only for connecting, where nothing has been sent yet. */
export function whenReachable<T>(attempt: () => Promise<T>): Promise<T> {
  return retrying(UnreachableError, 3000, attempt);
}
