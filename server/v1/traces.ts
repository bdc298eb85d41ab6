import * as z from "zod";
import { pathOfTrace } from "../../runs/path.ts";
import { savedBy } from "../../runs/replay.ts";
import { STOP_REASONS } from "../../store/traces/tables.ts";
import { LIMITS } from "../../traces/bounds.ts";
import { compareTraces } from "../../traces/compare.ts";
import { flagTrace, markTrace, reviewQueue } from "../../traces/review.ts";
import { comparisonShape, savedShape, summaryShape, traceShape } from "../../traces/shapes.ts";
import { listTraces, showTrace } from "../../traces/view.ts";
import { CATEGORIES, QUEUES, STATUSES } from "../../traces/vocabulary.ts";
import type { Api } from "../api.ts";

const tags = ["Traces"];
const params = z.object({ id: z.string() });
const limit = z.coerce.number().int().min(1).max(200).default(50);
const note = z.string().max(LIMITS.note).optional();
const time = z
  .union([z.iso.date(), z.iso.datetime({ offset: true })])
  .transform(Date.parse)
  .optional();
const oneTrace = { tags, params, response: { 200: traceShape } };
const summaries = { 200: z.array(summaryShape) };

const search = z.object({
  q: z.string().optional().describe("Words of the question, or the start of an id."),
  session_id: z.string().optional(),
  status: z.enum(STATUSES).optional(),
  stop_reason: z.enum(STOP_REASONS).optional(),
  tool: z.string().optional(),
  since: time,
  until: time,
  min_ms: z.coerce.number().int().optional(),
  flagged: z.stringbool().optional(),
  marked: z.stringbool().optional(),
  category: z.enum(CATEGORIES).optional(),
  before: z.string().optional().describe("The id of the last trace of the page before."),
  limit,
});

function readingRoutes(app: Api): void {
  app.get(
    "/v1/traces",
    { schema: { tags, summary: "Search traces, newest first", querystring: search, response: summaries } },
    async ({ store, query: { q, session_id, stop_reason, min_ms, before, limit, ...filter } }) => {
      const renamed = {
        search: q,
        sessionId: session_id,
        outcomes: stop_reason && [stop_reason],
        minDurationMs: min_ms,
      };
      const last = before ? await store.traces.resolve(before) : undefined;
      return listTraces(store, { ...filter, ...renamed, before: last }, limit);
    },
  );

  app.get(
    "/v1/traces/:id",
    { schema: { ...oneTrace, summary: "A trace with its steps" } },
    ({ store, params }) => showTrace(store, params.id),
  );

  const path = { tags, params, response: { 200: z.array(z.array(z.string())) } };
  app.get(
    "/v1/traces/:id/path",
    { schema: { ...path, summary: "The nodes that a turn went through, superstep by superstep" } },
    ({ store, params }) => pathOfTrace(store, params.id),
  );

  const response = {
    200: comparisonShape.extend({ left: traceShape, right: traceShape, saved: savedShape.nullable() }),
  };
  app.get(
    "/v1/traces/:id/compare/:other",
    {
      schema: {
        tags,
        summary: "Two traces side by side",
        params: params.extend({ other: z.string() }),
        response,
      },
    },
    async ({ store, params }) => {
      const [left, right] = [await showTrace(store, params.id), await showTrace(store, params.other)];
      const from = right.replay_of?.trace_id === left.id ? right.replay_of.step : 0;
      const reused = from ? (await store.traces.steps(left.id)).filter(({ n }) => n < from) : null;
      const saved = reused && (await savedBy(store, left.id, reused));
      return { ...compareTraces(left, right), left, right, saved };
    },
  );
}

function reviewRoutes(app: Api): void {
  const queue = { params: z.object({ queue: z.enum(QUEUES) }), querystring: z.object({ limit }) };
  app.get(
    "/v1/review/:queue",
    { schema: { tags, summary: "Traces that await review", ...queue, response: summaries } },
    ({ store, params, query }) => reviewQueue(store, params.queue, query.limit),
  );

  app.put(
    "/v1/traces/:id/mark",
    {
      schema: {
        ...oneTrace,
        summary: "Mark a trace",
        body: z.strictObject({ category: z.enum(CATEGORIES), note }),
      },
    },
    ({ store, profile, params, body }) => markTrace(store, profile, params.id, body),
  );
  app.delete(
    "/v1/traces/:id/mark",
    { schema: { ...oneTrace, summary: "Take back a mark" } },
    ({ store, profile, params }) => markTrace(store, profile, params.id, null),
  );

  app.put(
    "/v1/traces/:id/flag",
    { schema: { ...oneTrace, summary: "Flag a trace for review", body: z.strictObject({ note }).nullish() } },
    ({ store, profile, params, body }) => flagTrace(store, profile, params.id, body ?? {}),
  );
  app.delete(
    "/v1/traces/:id/flag",
    { schema: { ...oneTrace, summary: "Take back a flag" } },
    ({ store, profile, params }) => flagTrace(store, profile, params.id, null),
  );
}

export function traceRoutes(app: Api): void {
  readingRoutes(app);
  reviewRoutes(app);
}
