import * as z from "zod";
import { NO_APPROVAL, type Tool } from "./tool.ts";

const schema = z.object({ query: z.string() });

/** `search` comes already scoped to what this run may see, so no argument can widen it. */
export function recallTool(
  search: (query: string, signal: AbortSignal) => Promise<string>,
): Tool<z.infer<typeof schema>> {
  return {
    name: "recall",
    description: "Search earlier conversations with this user by a few keywords, in the language they used.",
    schema,
    readOnly: true,
    review: () => NO_APPROVAL,
    run: ({ query }, { signal }) => search(query, signal),
  };
}
