import { START, type StateSnapshot } from "@langchain/langgraph";
import type { Run } from "../../store/run.ts";
import type { AnyGraph } from "../hosted-graph.ts";

function namesAny(breakpoints: unknown, nodes: string[]): boolean {
  return nodes.some(
    (node) => node !== START && [breakpoints].flat().some((name) => name === "*" || name === node),
  );
}

/** A crash between a checkpoint and the pause after it must not carry the next attempt past the breakpoint. */
export async function isAtBreakpoint(
  graph: AnyGraph,
  { next, metadata, parentConfig }: StateSnapshot,
  run: Run,
): Promise<boolean> {
  const arrivedInThisRun = Object(metadata).run_id === run.id && metadata?.source === "loop";
  if (!arrivedInThisRun || next.length === 0) return false;
  const { interrupt_before = graph.interruptBefore, interrupt_after = graph.interruptAfter } = run.request;
  if (namesAny(interrupt_before, next)) return true;
  if (!interrupt_after?.length || !parentConfig) return false;
  const { tasks } = await graph.getState(parentConfig);
  return namesAny(
    interrupt_after,
    tasks.map(({ name }) => name),
  );
}
