// The least that a team could write for itself: no queue, keys, lease, traces, search index or resumable events.
import type { BaseMessage } from "@langchain/core/messages";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Fastify from "fastify";
import { fiveNodeGraph } from "../graph.ts";

const checkpointer = SqliteSaver.fromConnString(process.argv[2] ?? "");
await checkpointer.getTuple({ configurable: { thread_id: "set up the tables" } });
checkpointer.db.pragma("synchronous = FULL");
const graph = fiveNodeGraph().compile({ checkpointer });

const app = Fastify();
app.post<{ Params: { thread_id: string }; Body: { input: { messages: BaseMessage[] } } }>(
  "/threads/:thread_id/runs/wait",
  async ({ params, body }) => {
    const state = await graph.invoke(body.input, { configurable: { thread_id: params.thread_id } });
    return { ...state, messages: state.messages.map(({ type, lc_kwargs }) => ({ type, ...lc_kwargs })) };
  },
);
console.error(await app.listen({ host: "127.0.0.1", port: 0 }));
