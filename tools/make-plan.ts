import type { ToolSpec } from "../models/prompt.ts";

/** Only a spec: a call to it hands over to the planner, which answers it. */
export const makePlan: ToolSpec = {
  name: "make_plan",
  description:
    "Get a plan before a task of several steps or one that changes several things. Not for questions or lookups.",
  parameters: { type: "object", properties: { goal: { type: "string" } }, required: ["goal"] },
};
