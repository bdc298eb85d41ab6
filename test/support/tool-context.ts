import { Profiles } from "../../store/profile.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { type HomeOptions, tempHome } from "./home.ts";

/** What a tool gets from a run, over a new home. */
export function toolContext(overrides: Partial<ToolContext> = {}, home: HomeOptions = {}): ToolContext {
  return {
    profile: new Profiles(tempHome(home)).get("default"),
    workspace: null,
    trusted: false,
    typed: { thisTurn: "", session: [] },
    foundUrls: new Set(),
    signal: new AbortController().signal,
    ...overrides,
  };
}
