import { join } from "node:path";
import { expect, test } from "vitest";
import { readProjectFile } from "../../runs/hosting/project-file.ts";
import { tempFolder } from "../support/home.ts";

const graphs = { mine: "./graph.ts:graph" };
const read = (config: object) =>
  readProjectFile(tempFolder({ "graph.ts": "", "langgraph.json": JSON.stringify(config) }));

test.each([
  [{ auth: { path: "./auth.ts:auth" } }, /does not honour "auth".*would not run/],
  [{ store: { index: {} } }, /does not honour "store"/],
  [{ ui: {} }, /does not honour "ui"/],
  [{ http: { app: "./app.ts:app" } }, /does not honour "http.app"/],
  [{ http: { cors: { allow_origins: ["*"] } } }, /expected one site/],
  [{ node_version: "99" }, /Run Athar on that version/],
  [{ graphs: { mine: "./graph.py:graph" } }, /only JavaScript and TypeScript/],
  [{ graphs: { mine: "./gone.ts:graph" } }, /gone.ts, which does not exist/],
])("%j stops start-up", (config, message) => {
  expect(() => read({ graphs, ...config })).toThrow(message);
});

test("files as Windows saves them, in a folder with spaces and other scripts", () => {
  const config = {
    node_version: "20",
    dependencies: ["."],
    graphs: { mine: ".\\src\\graph.ts" },
    env: ".env",
  };
  const folder = join(
    tempFolder({
      "مشروع 1/langgraph.json": `\ufeff${JSON.stringify(config, null, 2).replaceAll("\n", "\r\n")}`,
      "مشروع 1/.env": '\ufeffA=1\r\nB="two words"\r\n',
      "مشروع 1/src/graph.ts": "",
    }),
    "مشروع 1",
  );
  expect(readProjectFile(join(folder, "langgraph.json"))).toMatchObject({
    graphs: [{ name: "mine", file: join(folder, "src/graph.ts"), exported: "default" }],
    env: { A: "1", B: "two words" },
  });
});
