import { expect, test } from "vitest";
import * as z from "zod";
import { checkModel } from "../../models/check.ts";
import { ContextOverflowError, ModelError } from "../../models/errors.ts";
import { askStructured } from "../../models/structured.ts";
import { contextTokens } from "../../models/tokens.ts";
import { UsageError } from "../../store/errors.ts";
import { modelServer } from "../support/model-server.ts";
import { ScriptedModel } from "../support/scripted-model.ts";
import { BUSY, HI, metered } from "./support.ts";

const provider = (settings: object) => (base_url: string) => ({
  providers: { local: { base_url, ...settings } },
});

test("a role has its own model, else the session's, else the profile's", async () => {
  const { call, model, meter } = await metered(() => "ok", {
    config: { roles: { verifier: "local/strict" } },
  });
  const session = { ...meter.session, model: "local/org/chosen" };
  await call({ role: "planner" });
  await call({ role: "planner" }, { session });
  await call({ role: "verifier" }, { session });
  expect(model.requests.map((request) => request.model)).toEqual(["test", "org/chosen", "strict"]);
});

test("with no model, a key in the environment selects none, and the cost is a recorded zero", async () => {
  const { call, rows, cost } = await metered([], {
    config: { model: undefined },
    env: { OPENAI_API_KEY: "unused" },
  });
  expect((await call()).route).toMatch(/^offline/);
  expect(await rows()).toHaveLength(1);
  expect(await cost()).toEqual({ usd: 0, state: "complete" });
});

test.each([
  [{ model: "locl/test" }, 'Unknown provider "locl". Did you mean "local"?'],
  [provider({ api_key_env: "LOCAL_KEY" }), "needs a key. Set LOCAL_KEY in"],
  [provider({ api_key_env: "QUOTED" }), "QUOTED holds a character that no key has"],
])("a mistake in the settings sends nothing, to a fallback either: %#", async (settings, message) => {
  const config = (url: string) => ({
    fallbacks: ["local/spare"],
    ...(typeof settings === "function" ? settings(url) : settings),
  });
  const { call } = await metered([], { config, dotenv: { QUOTED: "“abc”" } });
  const error = await call().catch((error) => error);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(message);
});

test("a wrong key is tried once, named by its variable and never shown", async () => {
  const refusal = { status: 401, error: "Bad key hunter2-hunter2\n\u001b[2J" };
  const { call, cost } = await metered([refusal], {
    config: provider({ api_key_env: "K" }),
    dotenv: { K: "hunter2-hunter2" },
  });
  await expect(call()).rejects.toThrow(
    new ModelError(
      "local/test: HTTP 401 (Bad key [key] [2J). Check K in the profile's .env or the environment.",
    ),
  );
  expect(await cost()).toEqual({ usd: 0, state: "complete" });
});

test("a redirect is not followed", async () => {
  const elsewhere = await modelServer([]);
  const { call } = await metered([
    { status: 307, headers: { location: `${elsewhere.url}/chat/completions` } },
  ]);
  await expect(call()).rejects.toThrow(/HTTP 307 .* Check providers.local.base_url/);
  expect(elsewhere.requests).toEqual([]);
});

test("a server that is not running costs nothing", async () => {
  const gone = await ScriptedModel.start([]);
  const config = { providers: { local: { base_url: gone.url, attempts: 1 } } };
  await gone.close();
  const { call, cost } = await metered([], { config });
  await expect(call()).rejects.toThrow(/could not reach .*ECONNREFUSED.*server is running/);
  expect(await cost()).toEqual({ usd: 0, state: "complete" });
});

test("a provider that keeps timing out gets a few attempts, each in the ledger", async () => {
  const { call, rows, cost } = await metered(() => ({ hang: true }), {
    config: provider({ timeout_seconds: 0.3 }),
  });
  await expect(call()).rejects.toThrow(/silent for 0.3 s.*timeout_seconds/);
  expect(await rows()).toHaveLength(3);
  expect(await cost()).toEqual({ usd: null, state: "unavailable", missing: "no usage for 3 calls" });
});

test("retries and a fallback are one step, charged for every paid reply", async () => {
  const usage = { input: 1000, output: 0 };
  const price = { input: 2, output: 2 };
  const config = {
    fallbacks: ["local/spare"],
    models: { "local/test": { price }, "local/spare": { price } },
  };
  const { call, rows, store, warnings, meter } = await metered(
    [BUSY, { text: "", usage }, BUSY, { text: "ok", usage }],
    { config },
  );
  expect((await call()).route).toBe("local/spare");
  expect((await rows()).map(({ nanos }) => nanos)).toEqual([0, 2e6, 0, 2e6]);
  expect(warnings).toEqual([expect.stringContaining("Falling back to local/spare. local/test: HTTP 503")]);
  await meter.trace?.end({ stopReason: "answer" });
  const steps = await store.traces.steps("turn");
  expect(steps).toMatchObject([{ name: "executor", model: "local/spare" }]);
  expect(await store.spend.ofSteps("turn")).toEqual(
    new Map([[steps[0].id, { usd: 0.004, state: "complete" }]]),
  );
});

test.each([
  [{ status: 429, headers: { "retry-after": "3600" } }, "Try again in 3600 s."],
  [{ status: 429, error: "insufficient_quota" }, "Add credit"],
  [{ status: 400, error: "To use function tools, use /v1/responses" }, "providers.local.api responses"],
  [{ status: 404 }, "Check the model's name"],
])("%j is not tried again", async (reply, cure) => {
  await expect((await metered([reply])).call()).rejects.toThrow(cure);
});

test.each([
  "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
  "prompt is too long: 210000 tokens > 200000 maximum",
  "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
  "the request exceeds the available context size, try increasing it",
  "Your input exceeds the context window of this model.",
  "Input length 9000 exceeds the maximum allowed input length of 8192 tokens.",
  "Range of input length should be [1, 129024]",
  "Prompt exceeds max length",
])("an overflow goes to the caller, not to a fallback: %s", async (error) => {
  const { call } = await metered([{ status: 400, error }], { config: { fallbacks: ["local/spare"] } });
  await expect(call()).rejects.toThrow(ContextOverflowError);
});

test("throttling that speaks of tokens is no overflow", async () => {
  const events = [{ error: { message: "ThrottlingException: Too many tokens, please try again in 5ms." } }];
  expect((await (await metered([{ events }, "ok"])).call()).text).toBe("ok");
});

test("a field that the server refuses is changed, and stays changed", async () => {
  const { call, model } = await metered(({ body }) => {
    if (body.stream_options) return { status: 422, error: "stream_options: extra inputs are not permitted" };
    if (body.max_tokens)
      return { status: 400, error: "'max_tokens' is not supported. Use 'max_completion_tokens' instead." };
    return body.max_completion_tokens > 8192 ? { status: 400, error: "max_tokens is too large" } : "ok";
  });
  await call();
  await call();
  expect(model.requests.map(({ billed }) => Boolean(billed))).toEqual([false, false, false, true, true]);
});

test("a server that wants reasoning on every message gets an empty one on another model's", async () => {
  const refusal = { status: 400, error: "The `reasoning_content` in the thinking mode must be passed back" };
  const { call } = await metered(({ body }) => (body.messages[2].reasoning_content === "" ? "ok" : refusal));
  const messages = [
    ...HI.messages,
    { role: "assistant" as const, text: "Hello.", toolCalls: [] },
    ...HI.messages,
  ];
  expect((await call({ prompt: { ...HI, messages } })).text).toBe("ok");
});

test("a small allowance that all went on reasoning is raised once", async () => {
  const { call, model } = await metered(() => ({ text: "<think>Hm", finish: "length" }));
  expect(await call({ maxOutputTokens: 300 })).toMatchObject({ text: "", finish: "length" });
  expect(model.requests.map(({ maxOutputTokens }) => maxOutputTokens)).toEqual([300, 16_384]);
});

test("a cancelled call ends with the signal's reason, settled as uncertain", async () => {
  const { call, store } = await metered([{ text: "So far", hang: true }]);
  const stop = new AbortController();
  await expect(call({ signal: stop.signal, onText: () => stop.abort(new Error("stopped")) })).rejects.toThrow(
    "stopped",
  );
  expect(await store.spend.ofTrace("turn")).toMatchObject({
    total: { state: "unavailable" },
    pending: false,
  });
});

test("the context window is the profile's, else the published one", async () => {
  const config = (base_url: string) => ({
    roles: { planner: "openai/gpt-5" },
    providers: { local: { base_url }, openai: { base_url } },
  });
  const { meter } = await metered([], { config });
  expect([await contextTokens(meter, "executor"), await contextTokens(meter, "planner")]).toEqual([
    128_000, 400_000,
  ]);
});

test("a check says whether the model calls tools, and uses no fallback", async () => {
  const script = [{ toolCalls: [{ name: "ready" }] }, "yes", { status: 404 }];
  const { store, meter } = await metered(script, { config: { fallbacks: ["local/spare"] } });
  const check = () => checkModel(store, meter.profile, "local/test");
  expect(await check()).toEqual({ callsTools: true, price: { input: 1, output: 4 }, contextTokens: 128_000 });
  expect((await check()).callsTools).toBe(false);
  await expect(check()).rejects.toThrow("HTTP 404");
});

const schema = z.object({ verdict: z.enum(["pass", "fail"]), why: z.string() });
const verdict = { verdict: "pass", why: 'a "}" in it' };

test.each([
  JSON.stringify(verdict),
  `Sure {as asked}:\n\`\`\`json\n${JSON.stringify(verdict, null, 2)}\n\`\`\`\nUse {this}.`,
  `An open { and a stray ".\nFirst {"verdict":"fail","why":""}, but in the end ${JSON.stringify(verdict)}`,
])("a structured reply is found in %j", async (text) => {
  const { meter } = await metered([text]);
  expect(await askStructured(meter, { role: "verifier", prompt: HI, schema })).toEqual(verdict);
});

test("a structured ask is corrected once, then given up", async () => {
  const { meter, model } = await metered([
    { json: { verdict: "maybe" } },
    { json: verdict },
    "{".repeat(200_000),
    "No.",
  ]);
  const ask = () => askStructured(meter, { role: "verifier", prompt: HI, schema });
  expect(await ask()).toEqual(verdict);
  expect(model.requests[1].last.text).toContain("verdict");
  expect(await ask()).toBeUndefined();
});
