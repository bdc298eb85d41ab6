import { onTestFinished } from "vitest";
import type { Wire } from "./model-wires.ts";
import { type Script, ScriptedModel } from "./scripted-model.ts";

/**
 * A scripted model that closes after the test, and fails it if a request came that the script had no reply for.
 *
 *     const model = await modelServer([{ toolCalls: [{ name: "list_files" }] }, "Two files."]);
 *     const home = tempHome({ config: model.config });
 */
export async function modelServer(script: Script, wire?: Wire) {
  const model = await ScriptedModel.start(script, wire);
  onTestFinished(async () => {
    await model.close();
    if (model.faults[0]) throw model.faults[0];
  });
  return model;
}
