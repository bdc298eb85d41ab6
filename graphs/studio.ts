import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { LRUCache } from "lru-cache";
import type { RunScope } from "../nodes/turn.ts";
import { Athar } from "../sessions/athar.ts";
import { UsageError } from "../store/errors.ts";
import { Home } from "../store/home.ts";
import { takeOverLangSmith } from "../traces/export/destinations.ts";
import { runExporters } from "../traces/export/send.ts";
import { buildAgent } from "./agent.ts";

// The entry that langgraph.json names. `langgraph dev` brings its own checkpointer and queue;
// approvals, spend and traces still go to Athar's database.

takeOverLangSmith();
const home = new Home(process.env);
const athar = new Athar(home, await home.openDatabase());
const store = athar.store(home.chooseProfile());
void runExporters(store, () => athar.profile(store.profile), new AbortController().signal, console.warn);
const scopes = new LRUCache<string, RunScope>({ max: 1000 });

async function scopeOf({ configurable = {} }: LangGraphRunnableConfig): Promise<RunScope> {
  const { thread_id: sessionId, run_id: runId } = configurable;
  const known = scopes.get(runId);
  if (known) return known;

  const session =
    (await store.sessions.createIfAbsent({ id: sessionId, origin: "studio" })) ??
    (await store.sessions.get(sessionId));
  // Studio has no keys, so it must not reach the workspace or grants of a session begun elsewhere.
  if (session.origin !== "studio")
    throw new UsageError("That thread id belongs to a session begun outside Studio. Start a new thread.");
  const scope = { store, sessionId: session.id };
  scopes.set(runId, scope);
  return scope;
}

export const graph = buildAgent(athar.services, scopeOf);
