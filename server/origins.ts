import { isIP } from "node:net";
import cors from "@fastify/cors";
import type { Api } from "./api.ts";
import { HttpError } from "./errors.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** The route checks a signature, so it may be reached through a tunnel under any name. */
    anyHost?: boolean;
  }
}

const STUDIO = ["https://smith.langchain.com", "https://eu.smith.langchain.com"];

export interface Allowed {
  hosts: string[];
  origins: string[];
}

/** A page can point its own name at this machine (DNS rebinding), but not `localhost` or an address. */
function isOurName(hostname: string, hosts: string[]): boolean {
  const name = hostname.toLowerCase();
  return name === "localhost" || isIP(name.replace(/^\[|\]$/g, "")) !== 0 || hosts.includes(name);
}

/** Refuses other sites outright: CORS alone would let their simple requests through, and only hide the answer. */
export async function checkOrigins(app: Api, allowed: Allowed): Promise<void> {
  const origins = [...STUDIO, ...allowed.origins];
  app.addHook("onRequest", (request, reply, done) => {
    if (!isOurName(request.hostname, allowed.hosts) && !request.routeOptions.config.anyHost) {
      return done(
        new HttpError(403, "This host name is not allowed. Add it to gateway.hosts in config.yaml."),
      );
    }
    const { origin } = request.headers;
    if (origin === undefined) return done();
    if (!origins.includes(origin) && origin.replace(/^https?:\/\//, "") !== request.host) {
      return done(
        new HttpError(403, "This origin is not allowed. Add it to gateway.origins in config.yaml."),
      );
    }
    // Chromium asks for this before a public site, such as Studio, may call a loopback address.
    if (request.method === "OPTIONS") reply.header("access-control-allow-private-network", "true");
    done();
  });
  await app.register(cors, {
    origin: origins,
    methods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
    exposedHeaders: ["content-location", "location", "x-pagination-next", "x-pagination-total"],
    maxAge: 600,
  });
}
