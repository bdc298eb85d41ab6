import { chmodSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// What a plain turn or a list loads is bundled, which halves start-up. The rest loads from node_modules on demand.
const BUNDLED =
  /^(@langchain\/(core|langgraph(-checkpoint(-sqlite)?)?)|commander|eventsource-parser|fastest-levenshtein|ignore|kysely|langsmith|lru-cache|string-width|yaml|zod)$/;

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { athar: "cli/main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys(dependencies).filter((name) => !BUNDLED.test(name)),
  // Bundled CommonJS packages call require.
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
chmodSync("dist/athar.js", 0o755);
