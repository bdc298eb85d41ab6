// Usage: npx tsx bench/search.ts FOLDER
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { Home } from "../store/home.ts";
import { Profiles } from "../store/profile.ts";
import { searchFiles } from "../tools/search-files.ts";
import type { ToolContext } from "../tools/tool.ts";

const QUERIES = [
  "default body limit",
  "retry a failed request with a timeout",
  "stream error handler function",
];

const home = mkdtempSync(join(tmpdir(), "athar-bench-"));
const context: ToolContext = {
  profile: new Profiles(new Home({ ATHAR_HOME: home })).get("default"),
  workspace: realpathSync(process.argv[2] ?? "."),
  trusted: false,
  typed: { thisTurn: "", session: [] },
  foundUrls: new Set(),
  signal: new AbortController().signal,
};

const rows = [];
for (const query of QUERIES) {
  const pauses = monitorEventLoopDelay({ resolution: 2 });
  pauses.enable();
  const started = performance.now();
  const result = await searchFiles.run({ query }, context, { id: "bench" });
  rows.push({
    search: rows.length === 0 ? "cold" : "warm",
    ms: Math.round(performance.now() - started),
    "longest pause, ms": Math.round(pauses.max / 1e6),
    "process, MB": Math.round(process.memoryUsage.rss() / 1e6),
    "met a limit": String(result).includes("[This folder is too large"),
  });
  pauses.disable();
}
console.table(rows);
rmSync(home, { recursive: true });
