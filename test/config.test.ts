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
  ["plan: auto\nplan: never\n", "config.yaml:2: Map keys must be unique"],
  ["limits:\n\trounds: 3\n", "config.yaml:2: Tabs are not allowed"],
])("a mistake names its line and its cure: %j", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("empty files, empty sections and CRLF mean the same as clean ones", () => {
  expect(parse("# nothing\r\nlimits:\r\n  # rounds: 3\r\n")).toEqual(parse(""));
  expect(parse("limits:\r\n  rounds: 3\r\n").limits.rounds).toBe(3);
});
