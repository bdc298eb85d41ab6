import { STATUS_CODES } from "node:http";
import type { FastifyError } from "fastify";
import { hasZodFastifySchemaValidationErrors } from "fastify-type-provider-zod";
import * as z from "zod";
import {
  AtharError,
  ConflictError,
  LeaseLostError,
  NotFoundError,
  StorageError,
  TooBusyError,
} from "../store/errors.ts";
import type { Api } from "./api.ts";

/** A refusal that only HTTP has, such as a missing key. */
export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

export const errorBody = z.object({
  error: z.string().describe("The status in snake case, such as `not_found`."),
  message: z.string().describe("The cause and the cure."),
});

const STATUSES = [
  [NotFoundError, 404],
  [ConflictError, 409],
  [LeaseLostError, 409],
  [TooBusyError, 429],
  [StorageError, 503],
  [AtharError, 422],
] as const;

function explain(error: FastifyError): [status: number, message: string] | undefined {
  if (hasZodFastifySchemaValidationErrors(error)) {
    const issues = error.validation
      .slice(0, 5)
      .map(({ instancePath, message }) => `${error.validationContext}${instancePath}: ${message}`);
    return [422, issues.join("; ")];
  }
  const status = STATUSES.find(([kind]) => error instanceof kind)?.[1] ?? error.statusCode;
  if (error instanceof HttpError || error instanceof AtharError || (status && status < 500)) {
    return [status ?? 500, error.message];
  }
  return undefined;
}

export function bodyFor(status: number, message: string): z.output<typeof errorBody> {
  return { error: String(STATUS_CODES[status]).toLowerCase().replaceAll(" ", "_"), message };
}

/** Gives every failure one shape. What we did not foresee goes to the log, never to the client. */
export function answerErrors(app: Api, log: (line: string) => void): void {
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const known = explain(error);
    if (!known) log(`${request.method} ${request.routeOptions.url} failed: ${error?.stack ?? error}`);
    const [status, message] = known ?? [500, "Something went wrong in the server. Its log has the details."];
    return reply
      .status(status)
      .type("application/json")
      .send(JSON.stringify(bodyFor(status, message)));
  });
  app.setNotFoundHandler(() => {
    throw new HttpError(404, "There is no such route. /docs lists them all.");
  });
}
