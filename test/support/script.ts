import type { ModelRequest } from "./scripted-model.ts";

export const call = (name: string, args: object | string = {}) => ({ toolCalls: [{ name, args }] });
export const calls = (...replies: ReturnType<typeof call>[]) => ({
  toolCalls: replies.flatMap(({ toolCalls }) => toolCalls),
});
export const sh = (command: string) => call("shell", { command });
export const plan = (...steps: string[]) => ({ json: { goal: "Do it", steps } });
export const PASS = { json: { passed: true, problems: [] } };
export const fail = (problem: string) => ({ json: { passed: false, problems: [problem] } });

export function roleOf({ system }: ModelRequest) {
  if (system.startsWith("You plan")) return "planner";
  if (system.startsWith("You check")) return "verifier";
  if (system.includes("one task for another agent")) return "worker";
  return system.startsWith("You are Athar") ? "executor" : "auxiliary";
}
