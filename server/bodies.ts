import type { Api } from "./api.ts";
import { HttpError } from "./errors.ts";

const MAX_DEPTH = 100;

function nestsTooDeeply(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth > MAX_DEPTH || Object.values(value).some((inner) => nestsTooDeeply(inner, depth + 1));
}

/** Reads every body as JSON whatever its type says, since Studio sends text/plain and curl a form. */
export function readBodiesAsJson(app: Api): void {
  const parse = app.getDefaultJsonParser("error", "ignore");
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>("*", { parseAs: "string" }, (request, text, done) => {
    if (!text) return done(null, undefined);
    parse(request, text, (error, body) => {
      if (error) return done(new HttpError(400, "The body is not valid JSON, or has a __proto__ key."));
      if (!nestsTooDeeply(body, 1)) return done(null, body);
      done(new HttpError(422, `The body nests more than ${MAX_DEPTH} levels deep.`));
    });
  });
  // A body whose fields are all optional may be left out.
  app.addHook("preValidation", (request, _reply, done) => {
    request.body ??= {};
    done();
  });
}
