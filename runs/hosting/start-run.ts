import { isDeepStrictEqual } from "node:util";
import type { Assistant } from "../../store/assistants.ts";
import { NotFoundError, TooBusyError } from "../../store/errors.ts";
import { isJsonObject, type JsonObject } from "../../store/json-filter.ts";
import type { Run, RunRequest } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import type { Thread } from "../../store/threads.ts";
import { admitAgentRun } from "../admit.ts";
import { AGENT, enqueueRun, type NewRun } from "../enqueue.ts";
import { getAssistant } from "./assistants.ts";
import type { Catalog } from "./catalog.ts";
import { planResume } from "./resume.ts";
import { ThreadState } from "./thread-state.ts";

const MOST_UNFINISHED = 10_000;

export interface ClientOrder
  extends Pick<NewRun, "request" | "sender" | "strategy" | "afterSeconds" | "metadata"> {
  /** An assistant's id, or a graph's name. */
  assistant: string;
  /** Absent for a stateless run, which gets a thread of its own. */
  threadId?: string;
  createThread?: boolean;
}

type Config = NonNullable<RunRequest["config"]>;

/** Later settings win. Where in the thread a run starts is its own affair, and is not passed on. */
function mergeConfigs(earlier: Config, later: Config = {}): Config {
  const {
    checkpoint_ns: _,
    checkpoint_map: __,
    ...configurable
  } = { ...earlier.configurable, ...later.configurable };
  return { ...earlier, ...later, configurable };
}

function withSettings(assistant: Assistant, inherited: Config, request: RunRequest): RunRequest {
  const config = mergeConfigs(assistant.config, { configurable: inherited.configurable });
  const contexts = [assistant.context, request.context ?? {}];
  const context = contexts.every(isJsonObject)
    ? Object.assign({}, ...contexts)
    : (request.context ?? assistant.context);
  return {
    ...request,
    config: {
      ...config,
      ...request.config,
      configurable: { ...config.configurable, ...request.config?.configurable },
    },
    // With none, LangGraph checks `configurable` against the context schema, as graphs written for it expect.
    context: isDeepStrictEqual(context, {}) ? undefined : context,
  };
}

async function createThread(store: Store, order: ClientOrder, metadata: JsonObject): Promise<Thread> {
  const kind = order.threadId || order.request.on_completion === "keep" ? "chat" : "stateless";
  const made = await store.sessions.createIfAbsent({ id: order.threadId, origin: "http", kind, metadata });
  return made ? { ...made, graph_id: null, config: {} } : store.threads.get(String(order.threadId));
}

/**
 * Checks a client's run, and returns the step that queues it, for a transaction. They are apart because
 * checking can call the user's own code, which no transaction may wait for.
 */
export async function prepareRun(
  store: Store,
  catalog: Catalog,
  order: ClientOrder,
): Promise<(inside: Store) => Promise<Run>> {
  const { threadId, request } = order;
  const assistant = await getAssistant(store, catalog, order.assistant);
  const served = catalog.get(assistant.graph_id);
  const existing = threadId === undefined ? undefined : await store.threads.find(threadId);
  if (threadId !== undefined && !existing && !order.createThread) throw new NotFoundError("thread");

  const state = existing && new ThreadState(store, catalog, existing);
  await state?.admit(served);
  if (request.checkpoint_id) {
    if (!state) throw new NotFoundError("checkpoint");
    await state.at({ ...request.config?.configurable, checkpoint_id: request.checkpoint_id });
  }
  const resume = served.id === AGENT ? undefined : await planResume(store, existing, state, order);
  const stamp = { graph_id: served.name, assistant_id: assistant.assistant_id };

  return async (inside) => {
    const thread = existing ?? (await createThread(inside, order, { ...order.metadata, ...stamp }));
    if (thread.metadata.graph_id !== stamp.graph_id || thread.metadata.assistant_id !== stamp.assistant_id) {
      const { metadata } = await inside.sessions.update(thread.id, {});
      await inside.sessions.update(thread.id, { metadata: { ...metadata, ...stamp } });
    }
    const config =
      served.id === AGENT || !request.config ? thread.config : mergeConfigs(thread.config, request.config);
    if (thread.graph_id !== served.id || !isDeepStrictEqual(config, thread.config)) {
      await inside.threads.configure(thread.id, { graph_id: served.id, config });
    }

    const run = {
      ...order,
      sessionId: thread.id,
      assistantId: assistant.assistant_id,
      metadata: { ...assistant.metadata, ...thread.metadata, ...order.metadata, ...stamp },
    };
    if (!resume) return admitAgentRun(inside, run);
    const { request: bound, ...place } = await resume(inside);
    return enqueueRun(inside, {
      ...run,
      ...place,
      graphId: served.id,
      request: withSettings(assistant, thread.config, bound),
    });
  };
}

/** Queues all of the runs or none. Once this resolves they are on disk, and will run. */
export async function startRuns(store: Store, catalog: Catalog, orders: ClientOrder[]): Promise<Run[]> {
  if ((await store.runs.countUnfinished()) + orders.length > MOST_UNFINISHED) {
    throw new TooBusyError(
      `A profile may have ${MOST_UNFINISHED} unfinished runs. Wait for some, or cancel them.`,
    );
  }
  const steps = await Promise.all(orders.map((order) => prepareRun(store, catalog, order)));
  return store.transaction(async (inside) => {
    const runs: Run[] = [];
    for (const queue of steps) runs.push(await queue(inside));
    return runs;
  });
}
