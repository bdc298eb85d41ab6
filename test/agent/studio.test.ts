import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import { expect, onTestFinished, test } from "vitest";
import { athar } from "../support/cli.ts";
import { tempFolder, tempHome } from "../support/home.ts";
import { startLangGraphDev } from "../support/langgraph-dev.ts";
import { modelServer } from "../support/model-server.ts";
import { sh } from "../support/script.ts";

test("under langgraphjs dev the graph is drawn with its pause, and a run is interrupted and resumed", async () => {
  const model = await modelServer([sh("echo x >> log"), "Done."]);
  const workspace = tempFolder();
  const home = tempHome({
    config: { ...model.config, verify: "never", gateway: { workspace, shell: true } },
  });
  const { url, stop } = await startLangGraphDev(process.cwd(), home.env);
  onTestFinished(stop);
  const { assistants, threads, runs } = new Client({ apiUrl: url, apiKey: null });

  const { nodes } = await assistants.getGraph("agent");
  expect(nodes.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["planner", "executor", "approval", "tools", "verifier"]),
  );
  expect(nodes.find(({ id }) => id === "approval").metadata).toMatchObject({ __interrupt: "before" });
  const { input_schema } = await assistants.getSchemas("agent");
  expect(input_schema.properties).toEqual({
    messages: expect.objectContaining({ langgraph_type: "messages" }),
  });

  const { thread_id } = await threads.create();
  await runs.wait(thread_id, "agent", { input: { messages: [{ role: "user", content: "go" }] } });
  expect((await threads.getState(thread_id)).next).toEqual(["approval"]);
  await runs.wait(thread_id, "agent");
  const [{ id, value }] = (await threads.getState(thread_id)).tasks[0].interrupts;
  expect(value.actionRequests).toMatchObject([{ name: "shell" }]);

  let text = "";
  const command = { resume: { [id]: { decisions: [{ type: "approve" }] } } };
  for await (const { event, data } of runs.stream(thread_id, "agent", {
    command,
    streamMode: "messages-tuple",
  })) {
    if (event === "messages" && data[0].type === "ai") text += data[0].content;
  }
  expect(text).toBe("Done.");
  expect(readFileSync(join(workspace, "log"), "utf8")).toBe("x\n");
  expect((await athar(home, ["traces", "list", "--json"])).json).toMatchObject([
    { status: "answered", step_count: 3, cost: { state: "complete" } },
  ]);

  const from = (origin) => fetch(`${url}/threads`, { method: "POST", body: "{}", headers: { origin } });
  expect((await from("https://example.com")).status).toBe(403);
  expect((await from("https://smith.langchain.com")).headers.get("access-control-allow-origin")).toBe(
    "https://smith.langchain.com",
  );
});
