import * as z from "zod";
import { channelSettings } from "./channels.ts";
import { gatewaySettings } from "./gateway.ts";
import { modelSettings } from "./models.ts";
import { toolSettings } from "./tools.ts";
import { traceSettings } from "./traces.ts";

const when = z.enum(["auto", "always", "never"]).default("auto");

/** config.yaml. Each description becomes a line of the configuration reference. */
export const configSchema = z.strictObject({
  ...modelSettings,
  plan: when.describe(
    "When the planner calls a model. `auto`: on request, or after several rounds with no plan.",
  ),
  verify: when.describe("When the verifier calls a model. `auto`: after a plan or a change."),
  ...toolSettings,
  ...gatewaySettings,
  ...channelSettings,
  ...traceSettings,
});

export type Config = z.output<typeof configSchema>;
