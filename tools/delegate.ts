import * as z from "zod";
import { type CallRecord, NO_APPROVAL, type Tool, type ToolContext } from "./tool.ts";

export const MOST_WORKERS = 8;

const schema = z.object({
  tasks: z.array(z.string().trim().min(1)).min(1).max(MOST_WORKERS),
  background: z.boolean().optional().describe("Return at once; the reports arrive later."),
});

export type Delegation = z.infer<typeof schema>;

export function delegateTool(
  start: (delegation: Delegation, context: ToolContext, call: CallRecord) => Promise<string>,
): Tool<Delegation> {
  return {
    name: "delegate",
    description:
      "Give large, independent research tasks to parallel read-only workers. A worker sees only its task, so make each self-contained.",
    schema,
    // Run again after a crash, it finds the workers that it started and repeats none.
    readOnly: true,
    review: () => NO_APPROVAL,
    run: start,
  };
}
