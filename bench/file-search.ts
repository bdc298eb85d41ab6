import { realpathSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { Home } from "../store/home.ts";
import { Profiles } from "../store/profile.ts";
import { searchFiles } from "../tools/search-files.ts";
import type { ToolContext } from "../tools/tool.ts";
import { elapsedMs } from "./measure.ts";
import { figure, markdownTable } from "./report.ts";
import { Sandbox } from "./sandbox.ts";

const QUERIES = [
  "default body limit",
  "retry a failed request with a timeout",
  "stream error handler function",
];

/** The `search_files` tool on any folder. The first search builds the index that the others use. */
export function measureFileSearch(folder = "."): Promise<string> {
  return Sandbox.use(async ({ env }) => {
    const context: ToolContext = {
      profile: new Profiles(new Home(env)).get("default"),
      workspace: realpathSync(folder),
      trusted: false,
      typed: { thisTurn: "", session: [] },
      foundUrls: new Set(),
      signal: new AbortController().signal,
    };
    const rows: string[][] = [];
    for (const query of QUERIES) {
      const pauses = monitorEventLoopDelay({ resolution: 2 });
      pauses.enable();
      const ms = await elapsedMs(() => searchFiles.run({ query }, context, { id: "bench" }));
      pauses.disable();
      const figures = [ms, pauses.max / 1e6, process.memoryUsage.rss() / 1e6].map((value) => figure(value));
      rows.push([rows.length === 0 ? "First" : "Later", ...figures]);
    }
    return markdownTable(["Search", "ms", "Longest pause, ms", "Process, MB"], rows);
  });
}
