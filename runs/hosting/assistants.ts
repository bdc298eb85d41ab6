import { v5 } from "@langchain/core/utils/uuid";
import type { Assistant } from "../../store/assistants.ts";
import { NotFoundError, UsageError } from "../../store/errors.ts";
import type { Store } from "../../store/store.ts";
import type { Catalog, ServedGraph } from "./catalog.ts";

// The official servers use this namespace too, so an id that a client has saved still works here.
const ID_NAMESPACE = "6ba7b821-9dad-11d1-80b4-00c04fd430c8";

const ownId = ({ name }: ServedGraph): string => v5(name, ID_NAMESPACE);

/** Gives each graph its own assistant in this profile, if it has none yet. */
export async function ensureAssistants(store: Store, catalog: Catalog): Promise<void> {
  const ensure = async (graph: ServedGraph): Promise<void> => {
    if (await store.assistants.find(ownId(graph))) return;
    const { name, description = null } = graph;
    const settings = { config: {}, context: {}, metadata: { created_by: "system" } };
    await store.assistants.createIfAbsent(ownId(graph), { graph_id: name, name, description, ...settings });
  };
  await Promise.all(catalog.graphs.map(ensure));
}

/** Takes an assistant's id, or a graph's name for that graph's own assistant. */
export async function getAssistant(store: Store, catalog: Catalog, idOrName: string): Promise<Assistant> {
  const named = catalog.find(idOrName);
  const id = named ? ownId(named) : idOrName;
  const found = await store.assistants.find(id);
  if (found) return found;
  if (!catalog.graphs.some((graph) => ownId(graph) === id)) throw new NotFoundError("assistant");
  await ensureAssistants(store, catalog);
  return store.assistants.get(id);
}

export async function deleteAssistant(store: Store, catalog: Catalog, id: string): Promise<void> {
  if (catalog.graphs.some((graph) => ownId(graph) === id)) {
    throw new UsageError(
      "A graph's own assistant lasts as long as the graph is served, and cannot be deleted.",
    );
  }
  await store.transaction(async (inside) => {
    await inside.crons.delete({ assistant_id: id });
    await inside.assistants.delete(id);
  });
}
