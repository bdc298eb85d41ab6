import * as z from "zod";
import { pathOfTrace } from "../../runs/path.ts";
import type { Api } from "../api.ts";

const schema = {
  tags: ["Traces"],
  summary: "The nodes that a turn went through, superstep by superstep",
  params: z.object({ id: z.string() }),
  response: { 200: z.array(z.array(z.string())) },
};

export function pathRoutes(app: Api): void {
  app.get("/v1/traces/:id/path", { schema }, ({ store, params }) => pathOfTrace(store, params.id));
}
