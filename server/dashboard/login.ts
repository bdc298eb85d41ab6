import type { FastifyRequest } from "fastify";
import * as z from "zod";
import { endLogin, findLogin, LOGIN_DAYS, redeemLink } from "../../store/dashboard.ts";
import type { Database } from "../../store/database.ts";
import type { Api } from "../api.ts";
import { HttpError } from "../errors.ts";

const PATH = "/dashboard/login";

/** Cookies ignore ports, so the name keeps two gateways on one host apart. */
function cookieName({ port }: FastifyRequest): string {
  return `athar_login_${port ?? 0}`;
}

function cookieHeader(request: FastifyRequest, value: string, seconds: number): string {
  // Behind a proxy that ends TLS, only the page's origin says how the browser came.
  const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
  return `${cookieName(request)}=${value}; Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Strict${secure}`;
}

/** The caller behind the dashboard's cookie. Another site's request cannot carry the header that goes with it. */
export async function dashboardCaller(
  database: Database,
  request: FastifyRequest,
): ReturnType<typeof findLogin> {
  const proof = request.headers["x-athar-proof"];
  if (typeof proof !== "string") return undefined;
  const cookie = new RegExp(`(?:^|; *)${cookieName(request)}=([\\w-]+)`).exec(
    request.headers.cookie ?? "",
  )?.[1];
  return cookie ? findLogin(database, { cookie, proof }) : undefined;
}

export function loginRoutes(app: Api, database: Database): void {
  const schema = { hide: true };
  app.post(
    PATH,
    { config: { keyless: true }, schema: { ...schema, body: z.strictObject({ code: z.string().max(200) }) } },
    async (request, reply) => {
      const login = await redeemLink(database, request.body.code);
      if (!login) throw new HttpError(401, "That link has been used or has expired.");
      reply.header("set-cookie", cookieHeader(request, login.cookie, LOGIN_DAYS * 86_400));
      return { proof: login.proof };
    },
  );

  app.get(PATH, { schema }, ({ store }) => ({ profile: store.profile }));

  app.delete(PATH, { schema }, async (request, reply) => {
    await endLogin(request.store, request.keyId);
    reply.header("set-cookie", cookieHeader(request, "", 0));
    return {};
  });
}
