import { randomUUID } from "node:crypto";
import * as z from "zod";
import { deleteAssistant, ensureAssistants, getAssistant } from "../../runs/hosting/assistants.ts";
import type { Catalog } from "../../runs/hosting/catalog.ts";
import { deleteThreadsOf } from "../../sessions/threads.ts";
import type { Assistant } from "../../store/assistants.ts";
import { ConflictError } from "../../store/errors.ts";
import type { Api } from "../api.ts";
import * as field from "./fields.ts";
import { runConfig } from "./run-body.ts";

const { optional, jsonObject, label, timestamp } = field;
const tags = ["Assistants"];

export const assistantParams = z.object({
  assistant_id: label.describe("An assistant's id, or a graph's name."),
});

const settings = z.object({
  graph_id: optional(label),
  name: optional(label),
  description: optional(label),
  config: optional(runConfig),
  context: z.unknown().optional(),
  metadata: optional(jsonObject),
});

const filter = z.object({ graph_id: optional(label), name: optional(label), metadata: optional(jsonObject) });

const assistant = z.object({
  assistant_id: z.string(),
  graph_id: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  config: jsonObject,
  context: z.unknown(),
  metadata: jsonObject,
  version: z.int(),
  created_at: timestamp,
  updated_at: timestamp,
});
const one = { 200: assistant };
const many = { 200: z.array(assistant.partial()) };

function present(stored: Assistant): z.output<typeof assistant> {
  return {
    ...stored,
    created_at: field.isoTime(stored.created_at),
    updated_at: field.isoTime(stored.updated_at),
  };
}

export function assistantRoutes(app: Api, catalog: Catalog): void {
  const params = assistantParams;

  const create = settings.extend({
    graph_id: label,
    assistant_id: optional(field.chosenId),
    if_exists: field.ifExists,
  });
  app.post(
    "/assistants",
    { schema: { tags, summary: "Save settings for a graph as an assistant", body: create, response: one } },
    async ({ store, body }) => {
      const { assistant_id: id = randomUUID(), name = "Untitled", config = {}, metadata = {} } = body;
      const graph_id = catalog.get(body.graph_id).name;
      const fields = {
        graph_id,
        name,
        config,
        metadata,
        context: body.context ?? {},
        description: body.description ?? null,
      };
      await ensureAssistants(store, catalog);
      const isNew = !catalog.find(id) && (await store.assistants.createIfAbsent(id, fields));
      if (!isNew && body.if_exists !== "do_nothing")
        throw new ConflictError(`Assistant ${id} already exists.`);
      return present(await getAssistant(store, catalog, id));
    },
  );

  const search = filter.extend({
    ...field.page,
    sort_by: optional(z.enum(["assistant_id", "graph_id", "name", "created_at", "updated_at"])),
    sort_order: field.sortOrder,
    select: field.selection,
  });
  app.post(
    "/assistants/search",
    { schema: { tags, summary: "Find assistants", body: search, response: many } },
    async ({ store, body }, reply) => {
      await ensureAssistants(store, catalog);
      const page = { ...body, sortBy: body.sort_by ?? "created_at", order: body.sort_order ?? "desc" };
      const found = await store.assistants.search(body, page);
      field.markNextPage(reply, page, found);
      return found.map((each) => field.selected(present(each), body.select));
    },
  );

  app.post(
    "/assistants/count",
    { schema: { tags, summary: "Count assistants", body: filter, response: { 200: z.int() } } },
    async ({ store, body }) => {
      await ensureAssistants(store, catalog);
      return store.assistants.count(body);
    },
  );

  app.get(
    "/assistants/:assistant_id",
    { schema: { tags, summary: "Read an assistant", params, response: one } },
    async ({ store, params }) => present(await getAssistant(store, catalog, params.assistant_id)),
  );

  app.patch(
    "/assistants/:assistant_id",
    {
      schema: { tags, summary: "Make a new version of an assistant", params, body: settings, response: one },
    },
    async ({ store, params, body }) => {
      const { assistant_id } = await getAssistant(store, catalog, params.assistant_id);
      const revised = await store.assistants.revise(assistant_id, (current) => ({
        graph_id: body.graph_id ? catalog.get(body.graph_id).name : current.graph_id,
        name: body.name ?? current.name,
        description: body.description ?? current.description,
        config: body.config ?? current.config,
        context: body.context ?? current.context,
        metadata: { ...current.metadata, ...body.metadata },
      }));
      return present(revised);
    },
  );

  const querystring = z.object({ delete_threads: field.flag });
  app.delete(
    "/assistants/:assistant_id",
    { schema: { tags, summary: "Delete an assistant and its crons", params, querystring } },
    async ({ store, profile, params, query }, reply) => {
      const { assistant_id } = await getAssistant(store, catalog, params.assistant_id);
      await deleteAssistant(store, catalog, assistant_id);
      if (query.delete_threads) await deleteThreadsOf(store, profile.home, assistant_id);
      return reply.status(204).send();
    },
  );

  const versions = z.object({ metadata: optional(jsonObject), ...field.page });
  app.post(
    "/assistants/:assistant_id/versions",
    { schema: { tags, summary: "List an assistant's versions", params, body: versions, response: many } },
    async ({ store, params, body }) => {
      const { assistant_id } = await getAssistant(store, catalog, params.assistant_id);
      const found = await store.assistants.versions(assistant_id, body.metadata ?? {}, body);
      return found.map((version) => ({ ...present(version), updated_at: undefined }));
    },
  );

  const latest = z.object({ version: z.int32() });
  app.post(
    "/assistants/:assistant_id/latest",
    { schema: { tags, summary: "Choose the version that runs use", params, body: latest, response: one } },
    async ({ store, params, body }) => {
      const { assistant_id } = await getAssistant(store, catalog, params.assistant_id);
      return present(await store.assistants.pointAt(assistant_id, body.version));
    },
  );
}
