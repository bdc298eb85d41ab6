import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { emptyCheckpoint } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { modelServer } from "../support/model-server.ts";
import { tempServer } from "../support/server.ts";

async function served(script = []) {
  const server = await tempServer({ config: (await modelServer(script)).config });
  const { id } = await server.store.sessions.create({ origin: "http", title: "Fruit" });
  const texts = ["about kiwi", "It is a fruit. ".repeat(50), "and figs?", "Also."];
  const messages = texts.map(
    (content, n) => new (n % 2 ? AIMessage : HumanMessage)({ id: `m${n}`, content }),
  );
  const checkpoint = {
    ...emptyCheckpoint(),
    channel_values: { messages },
    channel_versions: { messages: 1 },
  };
  await new Checkpointer(server.store).put(
    { configurable: { thread_id: id } },
    checkpoint,
    { source: "input", step: 0, parents: {} },
    { messages: 1 },
  );
  return { ...server, id, at: `/v1/sessions/${id}` };
}

test("sessions, surfaces and finalizations over HTTP", async () => {
  const { request, id, at } = await served(["Kiwi came up.", "Done: kiwi."]);
  const body = async (line: string, payload?: object) => (await request(line, payload)).body;
  const surface = { kind: "telegram", id: "7" };

  await request("POST /v1/surfaces/attach", { ...surface, session_id: id });
  expect(await body("GET /v1/sessions")).toMatchObject([
    { id, title: "Fruit", surfaces: [surface], cost: { usd: 0, state: "complete" } },
  ]);
  expect(await body("GET /v1/surfaces")).toEqual([
    { ...surface, session_id: id, attached_at: expect.any(String) },
  ]);
  expect((await body("POST /v1/surfaces/detach", surface)).id).not.toBe(id);

  const seqs = async (query: string) =>
    (await body(`GET ${at}/messages?limit=2&${query}`)).map(({ seq }) => seq);
  expect([await seqs(""), await seqs("before=3"), await seqs("after=1")]).toEqual([
    [3, 4],
    [1, 2],
    [2, 3],
  ]);
  expect((await body(`POST ${at}/handoff`)).code).toHaveLength(6);
  expect(await body("POST /v1/sessions/recall", { query: "kiwi" })).toMatchObject({
    summary: "Kiwi came up.",
    matches: [{ session_id: id }],
  });
  expect(await body(`POST ${at}/compact`)).toMatchObject({
    session_id: id,
    compacted: true,
    summary: "Done: kiwi.",
  });

  expect([await body(`POST ${at}/stop`), await body(`POST ${at}/resume`)]).toEqual([
    { stopped: false },
    { run_id: null },
  ]);
  const { finalization } = await body(`POST ${at}/end`);
  expect(await body("GET /v1/finalizations?status=pending")).toEqual([finalization]);
  expect(await body(`POST /v1/finalizations/${finalization.id}/retry`)).toEqual(finalization);
  expect(await body("POST /v1/finalizations/prune")).toEqual({ pruned: 0 });
  expect(await body(`DELETE ${at}`)).toEqual({ id, forgotten: [] });
  expect(await body("GET /v1/finalizations/counts")).toEqual({ pending: 0, running: 0, done: 0, failed: 0 });
});

test("another profile's key finds nothing, by any route", async () => {
  const { request, otherProfile, id, at } = await served();
  const surface = { kind: "telegram", id: "7" };
  await request("POST /v1/surfaces/attach", { ...surface, session_id: id });
  const { finalization } = (await request(`POST ${at}/end`)).body;
  const other = await otherProfile();

  for (const list of ["sessions", "surfaces", "finalizations"])
    expect((await other.request(`GET /v1/${list}`)).body).toEqual([]);
  expect((await other.request("POST /v1/sessions/recall", { query: "kiwi" })).body.matches).toEqual([]);
  const attempts: [string, object?][] = [
    [`GET ${at}`],
    [`GET ${at}/messages`],
    [`POST ${at}/handoff`],
    [`POST ${at}/compact`],
    [`POST ${at}/end`],
    [`POST ${at}/stop`],
    [`POST ${at}/resume`],
    [`DELETE ${at}`],
    [`POST /v1/finalizations/${finalization.id}/retry`],
    ["POST /v1/surfaces/attach", { ...surface, session_id: id }],
    ["POST /v1/surfaces/detach", surface],
  ];
  for (const attempt of attempts) expect((await other.request(...attempt)).status, attempt[0]).toBe(404);
  expect((await request(`GET ${at}`)).body.surfaces).toEqual([surface]);
});
