import { expect, test } from "vitest";
import { makePlan } from "../../tools/make-plan.ts";
import { toolShares } from "../../traces/prompt-shares.ts";

test("a tool is charged for its output's share of a prompt, and no tool for the planner's plan", () => {
  const messages = [
    { role: "tool", name: "read_file", text: "x".repeat(60) },
    { role: "tool", name: makePlan.name, text: "x".repeat(30) },
  ];
  expect([...toolShares({ system: "Be kind.", messages, tools: [] })]).toEqual([["read_file", 0.6]]);
});
