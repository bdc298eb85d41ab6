import type { FastifyRequest } from "fastify";
import * as z from "zod";
import type { ClientOrder } from "../../runs/hosting/start-run.ts";
import { STREAM_MODES } from "../../runs/stream-modes.ts";
import { UsageError } from "../../store/errors.ts";
import type { RunRequest } from "../../store/run.ts";
import { refusalOfUrl } from "../../tools/web/addresses.ts";
import { jsonObject, label, oneOrMany, optional } from "./fields.ts";

/** LangGraph keeps its own plumbing in `configurable`, and a graph trusts `langgraph_auth_user`. */
const SERVERS_OWN = /^(__|langgraph_auth|(thread|run|graph|assistant)_id$)/;

export const runConfig = z.object({
  configurable: optional(
    jsonObject.transform((given) =>
      Object.fromEntries(Object.entries(given).filter(([key]) => !SERVERS_OWN.test(key))),
    ),
  ),
  tags: optional(z.array(z.string())),
  recursion_limit: optional(z.int().positive()),
});

export const checkpoint = z.object({
  checkpoint_id: optional(label),
  checkpoint_ns: optional(label),
  checkpoint_map: optional(jsonObject),
});

export const command = z.object({
  resume: z.unknown().optional(),
  update: optional(z.union([jsonObject, z.array(z.tuple([z.string(), z.unknown()]))])),
  goto: optional(
    oneOrMany(z.union([z.string(), z.object({ node: z.string(), input: z.unknown().optional() })])),
  ),
});

export const streamModes = optional(oneOrMany(z.enum(Object.keys(STREAM_MODES))));
const nodes = optional(z.union([z.literal("*"), z.array(z.string())]));

/** What a run and a cron have in common. */
export const runSettings = z.object({
  input: z.unknown().optional(),
  config: optional(runConfig),
  context: z.unknown().optional(),
  metadata: optional(jsonObject),
  stream_mode: streamModes,
  stream_subgraphs: optional(z.boolean()),
  interrupt_before: nodes,
  interrupt_after: nodes,
  webhook: optional(z.url({ protocol: /^https?$/ }).max(4096)),
  multitask_strategy: optional(z.enum(["enqueue", "reject", "interrupt", "rollback"])),
});

export const runBody = runSettings.extend({
  assistant_id: label,
  command: optional(command),
  checkpoint: optional(checkpoint),
  checkpoint_id: optional(label),
  after_seconds: optional(
    z
      .number()
      .min(0)
      .max(366 * 86_400),
  ),
  if_not_exists: optional(z.enum(["create", "reject"])),
  on_completion: optional(z.enum(["delete", "keep", "complete", "continue"])),
  on_disconnect: optional(z.enum(["cancel", "continue"])),
});

export type RunBody = z.output<typeof runBody>;

export function runRequestOf(
  request: FastifyRequest,
  body: Omit<RunBody, "assistant_id">,
  usualModes = ["values"],
): RunRequest {
  const { input, context, stream_subgraphs, interrupt_before, interrupt_after, webhook } = body;
  const refusal = webhook && refusalOfUrl(new URL(webhook), request.profile.config.web.allow_hosts);
  if (refusal) throw new UsageError(refusal);

  const { checkpoint_id, checkpoint_ns, checkpoint_map, ...configurable } = body.config?.configurable ?? {};
  const inConfig = checkpoint.safeParse({ checkpoint_id, checkpoint_ns, checkpoint_map }).data;
  const { checkpoint_id: id = body.checkpoint_id ?? inConfig?.checkpoint_id, ...subgraph } =
    body.checkpoint ?? inConfig ?? {};
  const config = subgraph.checkpoint_ns ? { ...configurable, ...subgraph } : configurable;
  const isCommand = Object.values(body.command ?? {}).some((part) => part != null);
  return {
    ...{ input, context, stream_subgraphs, interrupt_before, interrupt_after, webhook },
    command: isCommand ? body.command : undefined,
    checkpoint_id: body.checkpoint_id ?? id,
    config: body.config || subgraph.checkpoint_ns ? { ...body.config, configurable: config } : undefined,
    stream_mode: body.stream_mode?.length ? body.stream_mode : usualModes,
    on_completion: body.on_completion === "keep" ? "keep" : undefined,
  };
}

export function orderOf(
  request: FastifyRequest,
  body: RunBody,
  threadId?: string,
  usualModes?: string[],
): ClientOrder {
  return {
    assistant: body.assistant_id,
    threadId,
    createThread: body.if_not_exists === "create",
    request: {
      ...runRequestOf(request, body, usualModes),
      traceparent: request.headers.traceparent?.toString(),
    },
    sender: { surface: "http", by: request.keyId },
    strategy: body.multitask_strategy,
    afterSeconds: body.after_seconds,
    metadata: body.metadata,
  };
}
