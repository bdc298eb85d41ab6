import { ScriptedModel } from "../test/support/scripted-model.ts";
import { prose } from "./prose.ts";
import type { Sandbox } from "./sandbox.ts";

/** What to say to the agent for each kind of turn. Anything else is answered at once. */
export const ASK = {
  /** Ten messages: the question, four calls with their results, and the answer. */
  research: "Research this.",
  lookUp: "Look this up.",
  approval: "Run something.",
  /** Only the first time that these very words are sent. */
  failure: "Fail.",
};

const READS = 4;

/** Gives the sandbox's agent a model that answers at once, a file to read and the shell to ask for. */
export async function giveModel(sandbox: Sandbox): Promise<void> {
  const failed = new Set<string>();
  const model = await ScriptedModel.start(({ messages, tools, system }) => {
    model.requests.length = 0;
    if (tools.length === 0)
      return system.includes("JSON") ? { json: { facts: [], passed: true } } : prose(300);
    const start = messages.findLastIndex(({ role }) => role === "user");
    const asked = messages[start]?.text ?? "";
    const rounds = (messages.length - start - 1) / 2;
    if (asked.includes(ASK.failure) && !failed.has(asked)) {
      failed.add(asked);
      return { status: 400 };
    }
    if (asked.includes(ASK.approval) && rounds === 0) {
      return { toolCalls: [{ name: "shell", args: { command: `sleep 0.000${Date.now()}` } }] };
    }
    if (rounds < (asked.includes(ASK.research) ? READS : Number(asked.includes(ASK.lookUp)))) {
      return { text: prose(80), toolCalls: [{ name: "read_file", args: { path: `${rounds}.md` } }] };
    }
    return prose(400);
  });
  sandbox.onClose(() => model.close());
  for (let file = 0; file < READS; file++) sandbox.write(`workspace/${file}.md`, prose(400));

  const gateway = { workspace: sandbox.workspace, shell: true };
  sandbox.configure({ ...model.config, gateway, limits: { day_usd: 1e6 } });
}
