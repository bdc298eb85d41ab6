import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { parseAst } from "rolldown/parseAst";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// What a plain turn or a list loads is bundled. The rest loads from node_modules, on demand.
const BUNDLED =
  /^(@langchain\/(core|langgraph(-checkpoint(-sqlite)?)?)|@pydantic\/genai-prices|commander|diff|eventsource-parser|fastest-levenshtein|get-east-asian-width|ignore|kysely|langsmith|lru-cache|unbash|yaml|zod)$/;
const external = Object.keys(dependencies).filter((name) => !BUNDLED.test(name));

/** Code that comes from V8's cache cannot call import(), so the launcher lends its own. */
const lendImport = {
  name: "lend-import",
  renderChunk(code) {
    if (!code.includes("import(")) return null;
    const starts = [];
    JSON.stringify(parseAst(code), (_key, node) => {
      if (node?.type === "ImportExpression") starts.push(node.start);
      return typeof node === "bigint" ? null : node;
    });
    return starts
      .sort((a, b) => b - a)
      .reduce((text, at) => `${text.slice(0, at + 6)}Module${text.slice(at + 6)}`, code);
  },
};

rmSync("dist", { recursive: true, force: true });
const { output } = await build({
  input: "cli/main.ts",
  platform: "node",
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  transform: { target: "node20.19" },
  plugins: [lendImport],
  logLevel: "warn",
  checks: { ineffectiveDynamicImport: false },
  output: { dir: "dist", format: "cjs", strict: true, comments: false, entryFileNames: "main-[hash].js" },
});

const entry = output.find(({ isEntry }) => isEntry).fileName;
writeFileSync("dist/athar.js", readFileSync("scripts/launcher.cjs", "utf8").replace("ENTRY", entry), {
  mode: 0o755,
});
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
copyFileSync("tools/web/extract-thread.mjs", "dist/extract-thread.mjs");
if (existsSync("scripts/build-dashboard.mjs")) await import("./build-dashboard.mjs");
