import * as z from "zod";
import { STOP_REASONS } from "../store/traces/tables.ts";
import { CATEGORIES, STATUSES } from "./vocabulary.ts";

// What `--json` and /v1 give. Only the server loads this file; everything else takes just its types.

export const costShape = z.object({
  usd: z.number().nullable(),
  state: z.enum(["complete", "partial", "unavailable"]),
  missing: z.string().optional(),
});

const usageShape = z.object({
  input_tokens: z.number(),
  cache_read_tokens: z.number(),
  output_tokens: z.number(),
});
export type Usage = z.infer<typeof usageShape>;

const stepShape = z.object({
  n: z.number(),
  type: z.enum(["model", "tool"]),
  name: z.string(),
  model: z.string().optional(),
  parent: z.number().nullable().describe("The step that delegated this one."),
  session_id: z.string(),
  started_at: z.string(),
  duration_ms: z.number().nullable().describe("Null while it runs."),
  arguments: z.unknown().optional(),
  repeated: z.boolean().describe("The turn had already made this very call."),
  result: z.string().nullable(),
  result_length: z.number().nullable().describe("Before it was cut to fit."),
  error: z.string().nullable(),
  usage: usageShape.optional(),
  cost: costShape.optional(),
});
export type StepView = z.infer<typeof stepShape>;

export const summaryShape = z.object({
  id: z.string(),
  trace_id: z.string(),
  session_id: z.string(),
  graph_id: z.string(),
  question: z.string(),
  answer: z.string().nullable(),
  error: z.string().nullable(),
  started_at: z.string(),
  ended_at: z.string().nullable(),
  duration_ms: z.number().describe("Without `waited_ms`."),
  waited_ms: z.number(),
  status: z.enum(STATUSES),
  stop_reason: z.enum(STOP_REASONS).nullable(),
  cost: costShape,
  step_count: z.number(),
  tools: z.array(z.string()),
  replay_of: z.object({ trace_id: z.string(), step: z.number() }).nullable(),
  flag: z.object({ note: z.string().nullable(), at: z.string() }).nullable(),
  mark: z.object({ category: z.enum(CATEGORIES), note: z.string().nullable(), at: z.string() }).nullable(),
});
export type TraceSummary = z.infer<typeof summaryShape>;

export const traceShape = summaryShape.extend({ usage: usageShape, steps: z.array(stepShape) });
export type TraceView = z.infer<typeof traceShape>;

const pairShape = z.object({
  left: z.number().nullable().describe("A step's number, or null if only the other trace took it."),
  right: z.number().nullable(),
  differs: z.array(z.enum(["presence", "model", "arguments", "result", "error"])),
});
export type StepPair = z.infer<typeof pairShape>;

/** What the steps that a replay does not take again had cost. */
export const savedShape = z.object({ steps: z.number(), cost: costShape, duration_ms: z.number() });

export const comparisonShape = z.object({
  shared_steps: z.number().describe("The steps of the left trace that a replay did not take again."),
  steps: z.array(pairShape),
  first_difference: pairShape.nullable(),
  same_answer: z.boolean(),
  same_stop_reason: z.boolean(),
});
export type Comparison = z.infer<typeof comparisonShape>;

const figuresShape = z.object({
  turns: z.number().describe("All that started."),
  finished: z
    .number()
    .describe("Without running, waiting and cancelled turns: what the rate and latencies count."),
  running: z.number(),
  waiting: z.number(),
  cancelled: z.number(),
  success_rate: z.number().nullable(),
  stop_reasons: z.record(z.enum(STOP_REASONS), z.number()),
  p50_ms: z.number().nullable(),
  p95_ms: z.number().nullable(),
  cost: costShape,
  by_role: z.array(z.object({ role: z.string(), cost: costShape })),
  by_model: z.array(z.object({ model: z.string(), cost: costShape })),
  tool_fees: costShape.describe("With `by_model`, it adds up to `cost`."),
  by_tool: z.array(
    z.object({
      tool: z.string(),
      calls: z.number(),
      errors: z.number(),
      error_rate: z.number().nullable(),
      repeats: z.number(),
      tokens: z.number().describe("What its output added to later prompts."),
      fee_usd: z.number(),
      cost: costShape,
    }),
  ),
  without_tools: costShape.describe("With `by_tool`, it adds up to `cost`."),
});
export type Figures = z.infer<typeof figuresShape>;

export const alertShape = z.object({
  id: z.string(),
  kind: z.enum(["cost", "p95", "success", "slow"]),
  message: z.string(),
  value: z.number(),
  threshold: z.number(),
  trace_ids: z.array(z.string()),
  fired_at: z.string(),
  cleared_at: z.string().nullable(),
});
export type AlertView = z.infer<typeof alertShape>;

export const statsShape = figuresShape.extend({
  from: z.string(),
  to: z.string(),
  days: z.array(figuresShape.extend({ day: z.string() })).describe("Every UTC day, oldest first."),
  alerts: z.array(alertShape),
});
export type Stats = z.infer<typeof statsShape>;
