/** An error whose message is written for the user: it names the cause and the cure, and needs no stack. */
export class AtharError extends Error {
  override name = "AtharError";
}

/** The command, request or configuration is wrong. Exit code 2, HTTP 422. */
export class UsageError extends AtharError {
  override name = "UsageError";
}

/** Missing, or another profile's: the two must look the same. HTTP 404. */
export class NotFoundError extends AtharError {
  override name = "NotFoundError";

  constructor(what: string) {
    super(`${what} not found`);
  }
}

/** Someone else got there first. HTTP 409. */
export class ConflictError extends AtharError {
  override name = "ConflictError";
}

/** A stated limit on queue depth or rate was met; trying later can work. HTTP 429. */
export class TooBusyError extends AtharError {
  override name = "TooBusyError";
}

/** The database is corrupt, locked, full or unreachable. HTTP 503. */
export class StorageError extends AtharError {
  override name = "StorageError";
}

/** The run was deleted or passed to another worker, so this one must write nothing more. */
export class LeaseLostError extends AtharError {
  override name = "LeaseLostError";

  constructor() {
    super("This run was deleted or taken over by another process.");
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
