import type { FastifyRequest } from "fastify";
import type { Athar } from "../sessions/athar.ts";
import { findKey } from "../store/keys.ts";
import type { Profile } from "../store/profile.ts";
import type { Store } from "../store/store.ts";
import type { Api } from "./api.ts";
import { HttpError } from "./errors.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** The id of the caller's key: what a decision is recorded under. */
    keyId: string;
    /** Scoped to the key's profile. A route has no other way to the database. */
    store: Store;
    readonly profile: Profile;
  }
  interface FastifyContextConfig {
    /** The route answers with no key, and its request has no store or profile. */
    keyless?: boolean;
  }
}

/** Recognises a request that has no key header, as the dashboard does by its cookie. */
type CallerFinder = (request: FastifyRequest) => Promise<{ id: string; profile: string } | undefined>;

function keyInHeaders({ headers }: FastifyRequest): string | undefined {
  return String(headers["x-api-key"] ?? "") || /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
}

/** Every route needs a key unless it says `keyless`, so a new route cannot be left open by forgetting. */
export function requireKeys(app: Api, athar: Athar, otherwise: CallerFinder): void {
  app.decorateRequest("keyId", "");
  app.decorateRequest("store");
  app.decorateRequest("profile", {
    getter(this: FastifyRequest): Profile {
      return athar.profile(this.store.profile);
    },
  });
  app.addHook("onRequest", async (request, reply) => {
    if (request.routeOptions.config.keyless) return;
    const key = keyInHeaders(request);
    const found = await (key ? findKey(athar.database, key) : otherwise(request));
    if (!found) {
      reply.header("www-authenticate", "Bearer");
      const cause = key
        ? "This key is unknown or revoked."
        : "Send a key in x-api-key or Authorization: Bearer.";
      throw new HttpError(401, `${cause} Make one with: athar keys create`);
    }
    request.keyId = found.id;
    request.store = athar.store(found.profile);
  });
}
