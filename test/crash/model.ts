import { call, calls, PASS, plan, roleOf, sh } from "../support/script.ts";
import type { ModelRequest } from "../support/scripted-model.ts";

export const FACT = "I always write my notes in Portuguese";
/** Fills a small context every few turns. */
const PADDING = " and so on".repeat(250);

const append = (mark: string) => sh(`echo ${mark} >> shell.log`);
const delegate = (id: string, background: boolean) =>
  call("delegate", { tasks: [`part ${id}-a`, `part ${id}-b`], background });

/** The first reply to each kind of task. No effect is idempotent: done twice, it leaves its mark twice. */
export const TASKS = {
  chat: (id: string) => `Done ${id}.${PADDING}`,
  plan: () => call("make_plan", { goal: "Think" }),
  shell: (id: string) => append(id),
  pair: (id: string) => calls(append(`${id}-refused`), append(id)),
  edit: (id: string, file: string) => call("edit_file", { path: file, old: "END", new: `${id}\nEND` }),
  wait: (id: string) => delegate(id, false),
  background: (id: string) => delegate(id, true),
};

/** A function of the request alone, so that a step which is taken again proposes the same effect again. */
export function respond(request: ModelRequest) {
  const { system, messages, last } = request;
  const role = roleOf(request);
  if (role === "planner") return plan("Think");
  if (role === "verifier") return PASS;
  if (system.startsWith("You keep")) return { json: { facts: [{ fact: FACT, quote: FACT, about: "user" }] } };
  if (role === "auxiliary") return "A summary.";
  if (role === "worker") return last.role === "tool" ? `Found ${messages[0].text}.` : call("list_files");

  const asked = messages.findLast(({ role }) => role === "user").text;
  if (asked.includes("<report")) return `Synthesis of ${asked.match(/Found part [\w-]+/g)}.`;
  const [, id, kind, file] = /task (\w+) (\w+) (\S+)/.exec(asked);
  return last.role === "tool" ? `Done ${id}: ${last.text}${PADDING}` : TASKS[kind](id, file);
}
