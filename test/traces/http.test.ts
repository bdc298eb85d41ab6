import { expect, test } from "vitest";
import { flagLastTurn } from "../../traces/review.ts";
import { tempServer } from "../support/server.ts";
import { freezeClock, NOON, recordTurns, startTurn } from "./support.ts";

async function served() {
  freezeClock();
  const server = await tempServer();
  const ids = async (url: string) =>
    (await server.request(`GET ${url}`)).body.map(({ id }: { id: string }) => id);
  return { ...server, ids };
}

test("traces are searched and filtered", async () => {
  const server = await served();
  const cafe = await recordTurns(server, 1, { question: "Où est le Café? 100%", at: NOON - 9000, ms: 7000 });
  const ahmad = await recordTurns(server, 1, {
    question: "من هو أَحمد 数据库",
    at: NOON - 8000,
    stopReason: "rounds",
  });
  const { trace, sessionId } = await startTurn(server);
  trace.step({ type: "tool", name: "read_file" });
  await trace.wait();
  const cases = {
    "q=CAFE est": cafe,
    "q=%25": cafe,
    "q=احمد": ahmad,
    "q=数据": ahmad,
    "q=cafe احمد": [],
    [`q=${trace.id.slice(0, 8)}`]: [trace.id],
    "status=stopped": ahmad,
    "stop_reason=answer": cafe,
    "status=failed&stop_reason=answer": [],
    "min_ms=5000": cafe,
    "tool=read_file": [trace.id],
    "tool=read": [],
    [`session_id=${sessionId}`]: [trace.id],
    "since=2027-03-10T11:59:52Z&until=2027-03-10T12:00:00Z": ahmad,
    "since=2027-03-11": [],
  };
  for (const [query, expected] of Object.entries(cases))
    expect(await server.ids(`/v1/traces?${new URLSearchParams(query)}`), query).toEqual(expected);
  expect((await server.request("GET /v1/traces?status=great")).status).toBe(422);
});

test("pages cover traces that started in the same millisecond once each", async () => {
  const server = await served();
  const all = await recordTurns(server, 7);
  const first = await server.ids("/v1/traces?limit=4");
  await recordTurns(server, 1, { at: NOON });
  expect([...first, ...(await server.ids(`/v1/traces?limit=4&before=${first.at(-1)}`))].sort()).toEqual(
    all.sort(),
  );
});

test("review queues hold what nobody has marked", async () => {
  const server = await served();
  await recordTurns(server, 8);
  const failed = await recordTurns(server, 1, { stopReason: "error" });
  const { trace, sessionId } = await startTurn(server);
  await flagLastTurn(server.store, server.profile, sessionId, "it showed password=hunter2");
  expect(new Set(await server.ids("/v1/review/random")).size).toBe(5);
  expect(await server.ids("/v1/review/failures")).toEqual(failed);
  expect((await server.request("GET /v1/review/flagged")).body).toMatchObject([
    { id: trace.id, flag: { note: "it showed password=***" } },
  ]);

  const mark = { category: "tool_failure", note: "make is missing" };
  expect((await server.request(`PUT /v1/traces/${failed[0]}/mark`, mark)).body.mark).toMatchObject(mark);
  expect(await server.ids("/v1/review/failures")).toEqual([]);
  expect(await server.ids("/v1/traces?category=tool_failure")).toEqual(failed);
  await server.request(`DELETE /v1/traces/${failed[0]}/mark`);
  await server.request(`DELETE /v1/traces/${trace.id}/flag`);
  await server.request(`PUT /v1/traces/${failed[0]}/flag`);
  expect(await server.ids("/v1/review/flagged")).toEqual(failed);
});

test("a replay is compared with the steps that it took again", async () => {
  const server = await served();
  const { trace: first } = await startTurn(server);
  for (const name of ["list_files", "read_file"])
    first.step({ type: "tool", name }).finish({ result: "same" });
  first.step({ type: "tool", name: "shell" }).finish({ error: "broken" });
  await first.end({ stopReason: "error" });
  const { trace: again } = await startTurn(server, { replayOf: { traceId: first.id, step: 2 } });
  for (const name of ["read_file", "shell", "write_file"])
    again.step({ type: "tool", name }).finish({ result: "same" });
  await again.end({ stopReason: "answer", answer: "Done." });

  const difference = { left: 3, right: 2, differs: ["result", "error"] };
  expect((await server.request(`GET /v1/traces/${first.id}/compare/${again.id}`)).body).toMatchObject({
    shared_steps: 1,
    first_difference: difference,
    same_answer: false,
    steps: [{ left: 2, right: 1, differs: [] }, difference, { left: null, right: 3, differs: ["presence"] }],
  });
});

test("stats and alerts are served, and another profile sees none of it", async () => {
  const server = await served();
  const [id] = await recordTurns(server, 20, { stopReason: "error", usd: 0.5 });
  expect((await server.request("GET /v1/stats?days=2")).body).toMatchObject({
    turns: 20,
    success_rate: 0,
    cost: { usd: 10 },
    days: [{ turns: 0 }, { turns: 20 }],
  });
  expect((await server.request("GET /v1/alerts")).body).toMatchObject([
    { kind: "success", cleared_at: null },
  ]);

  const { request } = await server.otherProfile();
  expect((await request("GET /v1/stats")).body).toMatchObject({ turns: 0, cost: { usd: 0 } });
  for (const list of ["traces", "alerts", "review/random", "review/failures"])
    expect((await request(`GET /v1/${list}`)).body).toEqual([]);
  for (const line of [
    `GET /v1/traces/${id}`,
    `PUT /v1/traces/${id}/flag`,
    `DELETE /v1/traces/${id}/mark`,
    `GET /v1/traces?before=${id}`,
  ]) {
    expect((await request(line)).status).toBe(404);
  }
});
