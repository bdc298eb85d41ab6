import { setImmediate as nextTurn } from "node:timers/promises";
import type { StateSnapshot } from "@langchain/langgraph";
import { UsageError } from "../../store/errors.ts";
import { isJsonObject, type JsonObject } from "../../store/json-filter.ts";
import type { Store } from "../../store/store.ts";
import type { Thread, ThreadFilter, ThreadPage } from "../../store/threads.ts";
import type { Catalog } from "./catalog.ts";
import { ThreadState } from "./thread-state.ts";

/** State is not indexed: each candidate's is loaded. */
const MOST_SEARCHED_BY_VALUE = 2000;

export type ThreadQuery = ThreadFilter & { values?: JsonObject };

/** Undefined when the thread's graph is not served, which should not stop a list. */
export async function latestState(
  store: Store,
  catalog: Catalog,
  thread: Thread,
): Promise<StateSnapshot | undefined> {
  // Reads never wait for the disk, so a long list would hold up every stream.
  await nextTurn();
  return catalog.ofThread(thread) && new ThreadState(store, catalog, thread).at();
}

function holds(value: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted))
    return Array.isArray(value) && wanted.every((part) => value.some((each) => holds(each, part)));
  if (!isJsonObject(wanted)) return value === wanted;
  return isJsonObject(value) && Object.entries(wanted).every(([key, part]) => holds(value[key], part));
}

export async function searchThreads(
  store: Store,
  catalog: Catalog,
  query: ThreadQuery,
  page: ThreadPage,
): Promise<Thread[]> {
  if (Object.keys(query.values ?? {}).length === 0) return store.threads.search(query, page);
  const candidates = await store.threads.search(query, {
    ...page,
    offset: 0,
    limit: MOST_SEARCHED_BY_VALUE + 1,
  });
  if (candidates.length > MOST_SEARCHED_BY_VALUE) {
    throw new UsageError(
      `"values" can search up to ${MOST_SEARCHED_BY_VALUE} threads. Narrow them by metadata, status or ids.`,
    );
  }
  const found: Thread[] = [];
  for (const thread of candidates) {
    if (found.length === page.offset + page.limit) break;
    if (holds((await latestState(store, catalog, thread))?.values, query.values)) found.push(thread);
  }
  return found.slice(page.offset);
}

export async function countThreads(store: Store, catalog: Catalog, query: ThreadQuery): Promise<number> {
  if (Object.keys(query.values ?? {}).length === 0) return store.threads.count(query);
  const all = { offset: 0, limit: MOST_SEARCHED_BY_VALUE, sortBy: "created_at", order: "asc" } as const;
  return (await searchThreads(store, catalog, query, all)).length;
}
