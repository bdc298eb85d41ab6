import { ScriptedModel } from "../test/support/scripted-model.ts";
import { elapsedMs, interleave } from "./measure.ts";
import type { Comparison } from "./report.ts";
import { Sandbox } from "./sandbox.ts";

const ROUNDS = 31;
/** Enough turns to fill a page of the list, and to write the launcher's compile cache. */
const WARM_UP_ROUNDS = 20;
const TARGETS = { "--help": 2, "sessions list": 2, stats: 2.5, "run hi": 5 };

/** Whole processes, from spawn to exit. The model is a server in this process that answers at once. */
export function compareStartup(): Promise<Comparison[]> {
  return Sandbox.use(async (sandbox) => {
    const model = await ScriptedModel.start(() => "Hello.");
    sandbox.onClose(() => model.close());
    sandbox.configure(model.config);

    const sides: Record<string, () => Promise<number>> = {
      node: () => elapsedMs(() => sandbox.node(["-e", "0"])),
    };
    for (const line of Object.keys(TARGETS))
      sides[line] = () => elapsedMs(() => sandbox.athar(line.split(" ")));
    await interleave(WARM_UP_ROUNDS, sides);
    const medians = await interleave(ROUNDS, sides);

    return Object.entries(TARGETS).map(([line, target]) => ({
      work: `\`athar ${line}\`, whole process`,
      peer: "`node -e 0`",
      ours: medians[line] ?? Number.NaN,
      theirs: medians.node ?? Number.NaN,
      unit: "ms",
      goal: "at most",
      target,
    }));
  });
}
