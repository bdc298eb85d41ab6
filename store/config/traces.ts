import * as z from "zod";
import { DEFAULT_THRESHOLDS } from "./thresholds.ts";

const pattern = z.string().superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    context.addIssue({ code: "custom", message: (error as SyntaxError).message });
  }
});

const httpUrl = z.url({ protocol: /^https?$/ });

export const traceSettings = {
  redact: z
    .strictObject({
      keys: z
        .array(z.string().regex(/[\p{L}\p{N}]/u, "must hold a letter or a digit"))
        .default([])
        .describe("More keys whose values become `***`, in any spelling, such as `national_id`."),
      patterns: z.array(pattern).default([]).describe("Regular expressions whose matches become `***`."),
    })
    .prefault({}),
  alerts: z
    .strictObject({
      min_turns: z
        .int()
        .min(1)
        .default(DEFAULT_THRESHOLDS.min_turns)
        .describe("The fewest finished turns on which an alert may fire."),
      cost_factor: z
        .number()
        .gt(1)
        .default(DEFAULT_THRESHOLDS.cost_factor)
        .describe("Alert when today's cost reaches this multiple of the past week's daily mean."),
      p95_rise: z
        .number()
        .positive()
        .default(DEFAULT_THRESHOLDS.p95_rise)
        .describe("Alert when the last 24 hours' p95 latency is this fraction above the week before."),
      min_success: z
        .number()
        .min(0)
        .max(1)
        .default(DEFAULT_THRESHOLDS.min_success)
        .describe("Alert when the last 24 hours' success rate is under this."),
      slow_ms: z
        .number()
        .positive()
        .default(DEFAULT_THRESHOLDS.slow_ms)
        .describe("A p95 that stays over this is marked as too slow for interactive use."),
      notify_slow: z.boolean().default(false).describe("Whether that mark is also sent as a notification."),
      webhook: httpUrl.optional().describe("Receives a JSON POST when an alert fires or clears."),
    })
    .prefault({}),
  langsmith: z
    .strictObject({
      enabled: z
        .boolean()
        .optional()
        .describe("Send redacted traces to LangSmith. Unset, it follows `LANGSMITH_TRACING`."),
      project: z.string().optional().describe("Defaults to `LANGSMITH_PROJECT`, then to `athar`."),
      endpoint: httpUrl.optional().describe("Defaults to `LANGSMITH_ENDPOINT`, then to LangSmith's own."),
    })
    .prefault({}),
};
