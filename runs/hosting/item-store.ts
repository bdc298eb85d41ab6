import {
  BaseStore,
  type ListNamespacesOperation,
  type MatchCondition,
  type Operation,
  type OperationResults,
} from "@langchain/langgraph-checkpoint";
import type { Store } from "../../store/store.ts";

function fits(namespace: string[], { matchType, path }: MatchCondition): boolean {
  const start = matchType === "prefix" ? 0 : namespace.length - path.length;
  return (
    path.length <= namespace.length &&
    path.every((label, at) => label === "*" || label === namespace[start + at])
  );
}

/** One profile's items, as LangGraph's long-term store. */
export class ItemStore extends BaseStore {
  readonly #store: Store;

  constructor(store: Store) {
    super();
    this.#store = store;
  }

  /** The operations reach the database in order, and share one commit. */
  batch<Operations extends Operation[]>(operations: Operations): Promise<OperationResults<Operations>> {
    const results = Promise.all(operations.map((operation) => this.perform(operation)));
    return results as Promise<OperationResults<Operations>>;
  }

  private perform(operation: Operation): Promise<unknown> {
    const { items } = this.#store;
    if ("namespacePrefix" in operation) {
      const { namespacePrefix, filter, limit = 10, offset = 0 } = operation;
      return items.search(namespacePrefix, filter ?? {}, { limit, offset });
    }
    if (!("key" in operation)) return this.namespaces(operation);
    const { namespace, key } = operation;
    if (!("value" in operation)) return items.find(namespace, key);
    return operation.value ? items.put(namespace, key, operation.value) : items.delete(namespace, key);
  }

  private async namespaces(wanted: ListNamespacesOperation): Promise<string[][]> {
    const { matchConditions = [], maxDepth, limit, offset } = wanted;
    const prefix = matchConditions.find(({ matchType }) => matchType === "prefix")?.path ?? [];
    const beforeWildcard = prefix.slice(0, [...prefix, "*"].indexOf("*"));
    const found = (await this.#store.items.namespacesUnder(beforeWildcard))
      .filter((namespace) => matchConditions.every((condition) => fits(namespace, condition)))
      .map((namespace) => namespace.slice(0, maxDepth).join("."));
    return [...new Set(found)].slice(offset, offset + limit).map((joined) => joined.split("."));
  }
}
