import * as z from "zod";
import { isoTime, overviewOf } from "../../sessions/overview.ts";
import { attachSurface, detachSurface } from "../../sessions/surfaces.ts";
import type { Api } from "../api.ts";
import { page, sessionShape, surfaceShape } from "./session-shapes.ts";

const tags = ["Sessions"];
const response = { 200: sessionShape };
const attachment = surfaceShape.extend({ session_id: z.string() });

export function surfaceRoutes(app: Api): void {
  const listed = { 200: z.array(attachment.extend({ attached_at: z.string() })) };
  app.get(
    "/v1/surfaces",
    {
      schema: {
        tags,
        summary: "List surfaces and the sessions that they point at",
        querystring: page,
        response: listed,
      },
    },
    async ({ store, query }) =>
      (await store.surfaces.list(query)).map((surface) => ({
        ...surface,
        attached_at: isoTime(surface.attached_at),
      })),
  );

  app.post(
    "/v1/surfaces/attach",
    {
      schema: { tags, summary: "Send a surface's future messages to a session", body: attachment, response },
    },
    async ({ store, body }) => overviewOf(store, await attachSurface(store, body, body.session_id)),
  );

  app.post(
    "/v1/surfaces/detach",
    { schema: { tags, summary: "Give a surface a new session", body: surfaceShape, response } },
    async ({ store, body }) => overviewOf(store, await detachSurface(store, body)),
  );
}
