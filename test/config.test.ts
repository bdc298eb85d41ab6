import { expect, test } from "vitest";
import { parseConfig } from "../store/config/parse.ts";

const parse = (text: string) => parseConfig(text, "config.yaml");

test.each([
  ["plan: auto\nmodle: a/b\n", 'config.yaml:2: unknown key "modle". Did you mean "model"?'],
  [
    "limits:\n  rounds: 3\n  day_uds: 4\n",
    'config.yaml:3: unknown key "limits.day_uds". Did you mean "day_usd"?',
  ],
  ["\nverify: alwys\n", 'config.yaml:2: verify must be one of auto, always, never. Did you mean "always"?'],
  ["limits:\n  rounds: many\n", "config.yaml:2: limits.rounds: expected number"],
  ["plan: auto\nplan: never\n", "config.yaml:2: this key is written twice"],
  ["day_usd: 5\n", 'config.yaml:1: unknown key "day_usd". It belongs indented under "limits".'],
  ["limits:\n  verify: never\n", "It belongs at the top, with no indent."],
  ["limits.day_usd: 5\n", 'Write "limits:", with "day_usd" indented below it.'],
  ["limits: { zebra: 1 }\n", /The keys here are .*day_usd/],
  ["limits:\n\u00a0\u00a0rounds: 3\n", /:2: .*no-break spaces/],
  ["providers:\n  x: { api_key: hunter2 }\n", /"api_key_env"\? It names a variable, .* goes in .env.$/],
  ["\nmodel: “a/b”\n", "config.yaml:2: curly quotes"],
  ["model:a/b\n", "with a space after the colon"],
  ["```yaml\nplan: auto\n```\n", 'config.yaml:1: this line is not "key: value"'],
  ["plan: auto\n  verify: auto\n", "config.yaml:1: this reads as two keys"],
  ["plan: false\n", /auto, always, never.$/],
  ["fallbacks: a/b\n", "Write a list"],
  ["---\nplan: auto\n---\n", 'config.yaml:3: "---" starts a second document'],
  ["\nweb: { allow_hosts: [*.example.com] }\n", /:2: .*starts with \* in quotes/],
  ["limits:\n\trounds: 3\n", "config.yaml:2: Tabs are not allowed"],
])("a mistake names its line and its cure: %j", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("empty files, empty sections and CRLF mean the same as clean ones", () => {
  expect(parse("# nothing\r\nlimits:\r\n  # rounds: 3\r\n")).toEqual(parse(""));
  expect(parse("limits:\r\n  rounds: 3\r\n").limits.rounds).toBe(3);
});
