import rateLimit from "@fastify/rate-limit";
import Fastify, { type FastifyReply } from "fastify";
import { serializerCompiler, validatorCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import type { Catalog } from "../runs/hosting/catalog.ts";
import type { Athar } from "../sessions/athar.ts";
import type { Config } from "../store/config/schema.ts";
import { TooBusyError } from "../store/errors.ts";
import type { Api } from "./api.ts";
import { requireKeys } from "./auth.ts";
import { readBodiesAsJson } from "./bodies.ts";
import { type ChannelHook, channelHookRoutes } from "./channel-hooks.ts";
import { dashboardCaller } from "./dashboard/login.ts";
import { dashboardRoutes } from "./dashboard/routes.ts";
import { answerErrors, bodyFor } from "./errors.ts";
import { healthRoutes } from "./health.ts";
import { describeRoutes } from "./openapi.ts";
import { checkOrigins } from "./origins.ts";
import { protocolRoutes } from "./protocol/routes.ts";
import { v1Routes } from "./v1/routes.ts";

export interface AppOptions {
  athar: Athar;
  catalog: Catalog;
  /** From the profile that the server was started with. They hold for every profile's keys. */
  settings: Config["gateway"];
  log(line: string): void;
  channelHook?: ChannelHook;
}

/** Builds the whole HTTP app. It does not listen, and works no runs. */
export async function buildApp(options: AppOptions): Promise<Api> {
  const { athar, catalog, settings, log } = options;
  const app = Fastify({
    bodyLimit: Math.floor(settings.max_body_mb * 2 ** 20),
    // Bounds how long a request may take to arrive, not how long its answer streams.
    requestTimeout: 120_000,
    // Runs are drained before the app is closed, so nothing is left to wait for.
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: (error, _request, reply: FastifyReply) =>
      void reply.status(400).send(bodyFor(400, error.message)),
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  answerErrors(app, log);
  readBodiesAsJson(app);

  await checkOrigins(app, settings);
  requireKeys(app, athar, (request) => dashboardCaller(athar.database, request));
  await app.register(rateLimit, {
    max: settings.requests_per_minute,
    timeWindow: 60_000,
    keyGenerator: (request) => request.keyId || request.ip,
    errorResponseBuilder: (_request, { after }) =>
      new TooBusyError(`Too many requests. Try again in ${after}, or raise gateway.requests_per_minute.`),
  });

  await describeRoutes(app);
  healthRoutes(app, athar.database, log);
  protocolRoutes(app, catalog, log);
  v1Routes(app);
  await dashboardRoutes(app, athar.database);
  if (options.channelHook) await channelHookRoutes(app, options.channelHook);
  return app;
}
