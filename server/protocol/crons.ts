import * as z from "zod";
import { getAssistant } from "../../runs/hosting/assistants.ts";
import type { Catalog } from "../../runs/hosting/catalog.ts";
import { saveCron } from "../../runs/schedules/crons.ts";
import type { Cron, CronFilter } from "../../store/crons.ts";
import { NotFoundError, UsageError } from "../../store/errors.ts";
import type { Store } from "../../store/store.ts";
import type { Api } from "../api.ts";
import * as field from "./fields.ts";
import { runRequestOf, runSettings } from "./run-body.ts";

const { optional, jsonObject, label, timestamp } = field;
const tags = ["Crons"];
const params = z.object({ cron_id: label });

const settings = runSettings.extend({
  schedule: optional(label).describe("Five cron fields, or six with seconds first."),
  timezone: optional(label).describe("An IANA name; UTC by default."),
  end_time: z.iso.datetime({ offset: true }).transform(Date.parse).nullish(),
  enabled: optional(z.boolean()),
  on_run_completed: optional(z.enum(["delete", "keep"])),
});

const filter = z.object({
  assistant_id: optional(label),
  thread_id: optional(label),
  enabled: optional(z.boolean()),
  metadata: optional(jsonObject),
});

const cron = z
  .object({
    cron_id: z.string(),
    assistant_id: z.string().nullable(),
    thread_id: z.string().nullable(),
    schedule: z.string(),
    timezone: z.string(),
    enabled: z.boolean(),
    payload: jsonObject,
    metadata: jsonObject,
    on_run_completed: z.enum(["delete", "keep"]),
    end_time: timestamp.nullable(),
    next_run_date: timestamp.nullable(),
    last_run_id: z.string().nullable(),
    last_error: z.string().nullable(),
    created_at: timestamp,
    updated_at: timestamp,
  })
  .partial();
const response = { 200: cron };

const COLUMNS = {
  cron_id: "id",
  assistant_id: "assistant_id",
  thread_id: "session_id",
  created_at: "created_at",
  updated_at: "updated_at",
  next_run_date: "next_at",
} as const;

function present({ id, session_id, task, end_at, next_at, ...same }: Cron): z.output<typeof cron> {
  const isKept = "prompt" in task || task.request.on_completion === "keep";
  return {
    ...same,
    cron_id: id,
    thread_id: session_id,
    payload: "prompt" in task ? { ...task } : { ...task.request, multitask_strategy: task.strategy },
    on_run_completed: session_id ? undefined : isKept ? "keep" : "delete",
    end_time: end_at === null ? null : field.isoTime(end_at),
    next_run_date: next_at === null ? null : field.isoTime(next_at),
    created_at: field.isoTime(same.created_at),
    updated_at: field.isoTime(same.updated_at),
  };
}

async function getCron(store: Store, id: string): Promise<Cron> {
  const found = await store.crons.resolve(id);
  if (found.id !== id) throw new NotFoundError("cron");
  return found;
}

export function cronRoutes(app: Api, catalog: Catalog): void {
  async function filterOf(store: Store, body: z.output<typeof filter>): Promise<CronFilter> {
    const named =
      body.assistant_id &&
      catalog.find(body.assistant_id) &&
      (await getAssistant(store, catalog, body.assistant_id));
    return {
      ...body,
      session_id: body.thread_id,
      assistant_id: named ? named.assistant_id : body.assistant_id,
    };
  }

  const create = settings.extend({ assistant_id: label, schedule: label });
  for (const base of ["/threads/:thread_id", ""]) {
    const summary = `Schedule runs, ${base ? "all on one thread" : "each on a new thread"}`;
    const place = z.object(base ? { thread_id: label } : {}) as z.ZodType<{ thread_id?: string }>;
    app.post(
      `${base}/runs/crons`,
      { schema: { tags, summary, params: place, body: create, response } },
      async (request) => {
        const { store, body, params } = request;
        const {
          schedule,
          timezone = "UTC",
          enabled = true,
          metadata = {},
          multitask_strategy: strategy = "enqueue",
        } = body;
        const saved = await saveCron(store, {
          ...{ schedule, timezone, enabled, metadata },
          assistant_id: (await getAssistant(store, catalog, body.assistant_id)).assistant_id,
          session_id: base ? (await store.threads.get(String(params.thread_id))).id : null,
          task: {
            request: runRequestOf(request, { ...body, on_completion: body.on_run_completed }),
            strategy,
          },
          end_at: body.end_time ?? null,
        });
        return present(saved);
      },
    );
  }

  app.patch(
    "/runs/crons/:cron_id",
    { schema: { tags, summary: "Change a schedule", params, body: settings, response } },
    async (request) => {
      const { store, body } = request;
      const old = await getCron(store, request.params.cron_id);
      if ("prompt" in old.task)
        throw new UsageError("This schedule was made with `athar cron`. Remove it and add it again there.");
      const {
        schedule = old.schedule,
        timezone = old.timezone,
        enabled = old.enabled,
        end_time: end_at = old.end_at,
      } = body;
      const on_completion = body.on_run_completed ?? old.task.request.on_completion;
      const kept = runSettings.parse(old.task.request);
      const task = {
        request: runRequestOf(request, { ...kept, ...body, on_completion }),
        strategy: body.multitask_strategy ?? old.task.strategy,
      };
      const metadata = { ...old.metadata, ...body.metadata };
      return present(
        await saveCron(store, { ...old, schedule, timezone, enabled, end_at, task, metadata }, old.id),
      );
    },
  );

  app.delete(
    "/runs/crons/:cron_id",
    { schema: { tags, summary: "Delete a schedule", params } },
    async ({ store, params }, reply) => {
      await store.crons.delete({ id: (await getCron(store, params.cron_id)).id });
      return reply.status(204).send();
    },
  );

  const search = filter.extend({
    ...field.page,
    sort_by: optional(z.enum(Object.keys(COLUMNS) as (keyof typeof COLUMNS)[])),
    sort_order: field.sortOrder,
    select: field.selection,
  });
  app.post(
    "/runs/crons/search",
    { schema: { tags, summary: "Find schedules", body: search, response: { 200: z.array(cron) } } },
    async ({ store, body }) => {
      const page = {
        ...body,
        sortBy: COLUMNS[body.sort_by ?? "created_at"],
        order: body.sort_order ?? "desc",
      };
      const found = await store.crons.list(await filterOf(store, body), page);
      return found.map((each) => field.selected(present(each), body.select));
    },
  );

  app.post(
    "/runs/crons/count",
    { schema: { tags, summary: "Count schedules", body: filter, response: { 200: z.int() } } },
    async ({ store, body }) => store.crons.count(await filterOf(store, body)),
  );
}
