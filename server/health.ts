import * as z from "zod";
import packageJson from "../package.json" with { type: "json" };
import type { Database } from "../store/database.ts";
import { messageOf } from "../store/errors.ts";
import { findKey } from "../store/keys.ts";
import type { Api } from "./api.ts";
import { HttpError } from "./errors.ts";

const config = { keyless: true };
const tags = ["Server"];
const ok = { 200: z.object({ ok: z.literal(true) }) };

export function healthRoutes(app: Api, database: Database, log: (line: string) => void): void {
  app.get("/ok", { config, schema: { tags, summary: "The process is up", response: ok } }, () => ({
    ok: true as const,
  }));

  app.get(
    "/ready",
    { config, schema: { tags, summary: "The database answers, so requests can be served", response: ok } },
    async () => {
      await findKey(database, "").catch((error: unknown) => {
        log(`Not ready: ${messageOf(error)}`);
        throw new HttpError(503, "The database does not answer. The server's log says why.");
      });
      return { ok: true as const };
    },
  );

  const info = z.object({ name: z.string(), version: z.string(), flags: z.record(z.string(), z.boolean()) });
  app.get(
    "/info",
    { config, schema: { tags, summary: "Version and features", response: { 200: info } } },
    () => ({
      name: packageJson.name,
      version: packageJson.version,
      flags: { assistants: true, crons: true, langsmith: false },
    }),
  );
}
