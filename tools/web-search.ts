import * as z from "zod";
import { withDeadline } from "../store/deadline.ts";
import { NO_APPROVAL, type Tool, type ToolContext, ToolError } from "./tool.ts";
import { ENGINES, type Hit, MAX_RESULTS } from "./web/engines.ts";
import { reasonOf } from "./web/failure.ts";
import { comparable } from "./web/known-urls.ts";

const TIMEOUT_SECONDS = 20;
const CHECK_SETTINGS = "Check web.search in config.yaml.";
const ADVICE: Record<number, string> = { 401: "Check the key.", 429: "Too many searches; try later." };
const schema = z.object({ query: z.string().trim().min(1).max(400) });

export const webSearch: Tool<z.output<typeof schema>> = {
  name: "web_search",
  description: "Search the web. Gives titles, addresses and snippets; open a result with read_page.",
  schema,
  readOnly: true,
  review: () => NO_APPROVAL,
  async run({ query }, context) {
    const results = (await search(query, context))
      .flatMap((hit) => (hit.url && comparable(hit.url) ? [{ ...hit, url: hit.url }] : []))
      .slice(0, MAX_RESULTS);
    const entries = results.map(
      ({ title, url, content }, index) => `${index + 1}. ${brief(title)}\n${url}\n${brief(content)}`,
    );
    return {
      text: entries.join("\n\n") || "No results. Try other or fewer words.",
      urls: results.map(({ url }) => url).filter((url) => !echoes(query, url)),
    };
  },
};

function brief(text: Hit["title"]): string {
  return (text ?? "").replace(/\s+/g, " ").trim().slice(0, 500);
}

/** An engine may hand back an address that was in the query. The model chose that one, so it was not found. */
function echoes(query: string, url: string): boolean {
  const bare = url.replace(/^https?:\/\/(www\.)?|\/$/gi, "").toLowerCase();
  return [query, encodeURI(query)].some((form) => form.toLowerCase().includes(bare));
}

async function search(query: string, { profile, signal }: ToolContext): Promise<Hit[]> {
  const settings = profile.config.web.search;
  if (!settings) throw new ToolError("No search engine is set. The user can set web.search in config.yaml.");
  const engine = ENGINES[settings.engine];
  const variable = settings.api_key_env ?? engine.keyVariable;
  const key = variable ? profile.secret(variable) : "";
  if (key === undefined) throw new ToolError(`Search needs a key: set ${variable} in the profile's .env.`);

  const { path, init } = engine.request(query, key);
  const url = `${(settings.url ?? engine.url ?? "").replace(/(\/search)?\/*$/, "")}/${path}`;
  const failed = (why: string): ToolError => new ToolError(`The ${settings.engine} search failed: ${why}`);
  const { status, body } = await withDeadline(TIMEOUT_SECONDS, signal, async (timed) => {
    // The user chose this address, so it needs no guard. A redirect would take the key elsewhere.
    const response = await fetch(url, { ...init, redirect: "manual", signal: timed });
    return { status: response.status, body: await response.json().catch(() => timed.throwIfAborted()) };
  }).catch((error: unknown) => {
    signal.throwIfAborted();
    throw failed(`${reasonOf(error)}. ${CHECK_SETTINGS}`);
  });

  if (status >= 300)
    throw failed(`HTTP ${status}. ${engine.advice[status] ?? ADVICE[status] ?? CHECK_SETTINGS}`);
  const reply = engine.reply.safeParse(body);
  if (!reply.success) throw failed("the reply was not a list of results. Check web.search.url.");
  const { results, silent = [] } = reply.data;
  if (results.length === 0 && silent.length > 0)
    throw failed(`no results, and no answer from ${silent.join(", ")}.`);
  return results;
}
