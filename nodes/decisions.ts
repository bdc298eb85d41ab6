import * as z from "zod";
import type { Decision } from "../tools/approvals.ts";

export const decisionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve"), scope: z.enum(["once", "session", "always"]).optional() }),
  z.object({ type: z.literal("reject"), message: z.string().max(4000).optional() }),
]) satisfies z.ZodType<Decision>;

/** The answer to an interrupt in LangChain's human-in-the-loop shape: one decision for each call, in order. */
export function answerSchema(calls: number): z.ZodType<{ decisions: Decision[] }> {
  return z.object({ decisions: z.array(decisionSchema).length(calls) });
}
