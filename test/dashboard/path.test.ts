import * as langgraph from "@langchain/langgraph";
import { END, Send, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { expect, test } from "vitest";
import * as z from "zod";
import { pathOfTrace } from "../../runs/path.ts";
import { replayTrace } from "../../runs/replay.ts";
import { TESTER, tempAthar } from "../support/athar.ts";
import { modelServer } from "../support/model-server.ts";
import { tempServer } from "../support/server.ts";

const LIST = { toolCalls: [{ name: "list_files" }] };
const WRITE = { toolCalls: [{ name: "write_file", args: { path: "a.txt", content: "a" } }] };

test("a turn's path goes through its approval, and leaves out the session's other turns", async () => {
  const model = await modelServer(["Hello.", WRITE, "Written.", { json: { passed: true } }, "Bye."]);
  const { say, approve, store } = await tempAthar({ config: model.config });
  await say("Hi");
  const { trace_id, approvals } = await say("Write a.txt");
  const path = async () => (await pathOfTrace(store, trace_id)).join(" ");
  expect(await path()).toBe("__start__ planner executor approval");
  await approve(approvals[0].id);
  await say("Bye");
  expect(await path()).toBe("__start__ planner executor approval tools executor verifier __end__");
});

test("a failed turn's path ends where it failed, and its replay's begins there", async () => {
  const model = await modelServer([LIST, { status: 400 }, "No files."]);
  const { say, carry, store } = await tempAthar({ config: model.config });
  const failed = await say("List");
  const replay = await carry((await replayTrace(store, failed.trace_id, { from: 3 }, TESTER)).run);
  expect((await pathOfTrace(store, failed.trace_id)).join(" ")).toBe(
    "__start__ planner executor tools executor",
  );
  expect((await pathOfTrace(store, replay.trace_id)).join(" ")).toBe("executor verifier __end__");
});

test("a hosted graph's parallel nodes share a superstep, and another profile sees no path", async () => {
  const builder = new StateGraph(new StateSchema({ topic: z.string().optional() }))
    .addNode("fan", () => ({}))
    .addNode("edged", () => ({}))
    .addNode("sent", () => ({}))
    .addEdge(START, "fan")
    .addEdge("fan", "edged")
    .addConditionalEdges("fan", () => [new Send("sent", {}), new Send("sent", {})], ["sent"])
    .addEdge("edged", END);
  const graph = { name: "fan", compiled: async () => builder.compile(), libraryOf: async () => langgraph };
  const { request, athar, otherProfile } = await tempServer({ graphs: [graph] });
  athar.worker.serve();
  const { body: thread } = await request("POST /threads");
  await request(`POST /threads/${thread.thread_id}/runs/wait`, {
    assistant_id: "fan",
    input: { topic: "a" },
  });
  const [trace] = (await request("GET /v1/traces")).body;
  const line = `GET /v1/traces/${trace.id}/path`;
  expect((await request(line)).body).toEqual([["__start__"], ["fan"], ["edged", "sent"], ["__end__"]]);
  expect((await (await otherProfile()).request(line)).status).toBe(404);
});
