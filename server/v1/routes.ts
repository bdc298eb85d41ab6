import type { Api } from "../api.ts";
import { approvalRoutes } from "./approvals.ts";
import { finalizationRoutes } from "./finalizations.ts";
import { replayRoutes } from "./replay.ts";
import { sessionRoutes } from "./sessions.ts";
import { statsRoutes } from "./stats.ts";
import { surfaceRoutes } from "./surfaces.ts";
import { traceRoutes } from "./traces.ts";

const GROUPS: ((app: Api) => void)[] = [
  // One group to a line.
  sessionRoutes,
  surfaceRoutes,
  finalizationRoutes,
  approvalRoutes,
  traceRoutes,
  replayRoutes,
  statsRoutes,
];

/** Athar's own resources, beside the LangGraph protocol. */
export function v1Routes(app: Api): void {
  for (const addRoutes of GROUPS) addRoutes(app);
}
