import * as z from "zod";

const route = z.string().regex(/^(offline|[^/\s]+\/\S+)$/, "expected provider/model, such as ollama/qwen3");
const dollars = z.number().nonnegative();

export const modelSettings = {
  model: route.optional().describe("The model, as provider/model. With none, the offline provider answers."),
  limits: z
    .strictObject({
      rounds: z.int().positive().default(25).describe("Executor calls in one turn."),
      task_usd: dollars.optional().describe("Dollars for one turn, with all that it delegates."),
      session_usd: dollars.optional().describe("Dollars for a session and those it was compacted from."),
      day_usd: dollars.optional().describe("Dollars for a day."),
    })
    .prefault({}),
};
