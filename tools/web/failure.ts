import { messageOf } from "../../store/errors.ts";

/** Why a request failed. `fetch` says only "fetch failed", and keeps the reason in `cause`. */
export function reasonOf(error: unknown): string {
  if (error instanceof Error && "status" in error) return `HTTP ${error.status}: ${error.message}`;
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  return error instanceof Error && error.cause instanceof Error ? reasonOf(error.cause) : messageOf(error);
}
