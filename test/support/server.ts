import { onTestFinished } from "vitest";
import { Catalog } from "../../runs/hosting/catalog.ts";
import type { LoadedGraph } from "../../runs/hosting/load-graph.ts";
import { ProjectGraph } from "../../runs/hosting/project-graph.ts";
import { type AppOptions, buildApp } from "../../server/app.ts";
import { Athar } from "../../sessions/athar.ts";
import { Store } from "../../store/store.ts";
import { type HomeOptions, tempStore, writeProfile } from "./home.ts";

/** The real app on a new home, with a key for the default profile. `athar.worker.serve()` makes it work runs. */
export async function tempServer(
  options: HomeOptions & { app?: Partial<AppOptions>; graphs?: LoadedGraph[] } = {},
) {
  const { home, database, store, profile } = await tempStore(options);
  const logged: string[] = [];
  const athar = new Athar(home, database);
  const graphs =
    options.graphs?.map((loaded) => new ProjectGraph(loaded, (name) => athar.profile(name))) ?? [];
  for (const graph of graphs) athar.worker.host(graph);
  const catalog = new Catalog(athar.agent, graphs);
  const app = await buildApp({
    athar,
    catalog,
    settings: profile.config.gateway,
    log: (line) => logged.push(line),
    ...options.app,
  });
  onTestFinished(async () => {
    await app.close();
    await athar.worker.stop();
    await athar.close();
  });

  async function callerOf(store: Store) {
    const { key } = await store.keys.create();
    /** `request("POST /v1/x", body)` gives the status and the parsed answer. */
    async function request(line: string, payload?: object, headers: Record<string, string> = {}) {
      const [method, url] = line.split(" ") as ["GET", string];
      const reply = await app.inject({ method, url, payload, headers: { "x-api-key": key, ...headers } });
      const isJson = String(reply.headers["content-type"]).includes("json");
      return { status: reply.statusCode, headers: reply.headers, body: isJson ? reply.json() : reply.body };
    }
    return { store, key, request };
  }

  return {
    app,
    athar,
    catalog,
    home,
    database,
    profile,
    logged,
    ...(await callerOf(store)),
    /** A second profile, with its own store, key and `request`. */
    otherProfile(name = "other", files: HomeOptions = {}) {
      writeProfile(home, name, files);
      return callerOf(new Store(database, name));
    },
  };
}
