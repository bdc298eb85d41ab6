import type { PregelOptions, StreamMode } from "@langchain/langgraph";
import { Checkpointer } from "../store/checkpoints/checkpointer.ts";
import type { ActiveRun, AnyGraph } from "./hosted-graph.ts";

// biome-ignore lint/suspicious/noExplicitAny: as for AnyGraph.
export type StreamOptions = Partial<PregelOptions<any, any>>;

export interface Streamed {
  /** The state as the graph last gave it. */
  values?: Record<string, unknown>;
  /** The top-level graph stopped at an interrupt or a breakpoint. */
  paused: boolean;
}

/**
 * Whether an earlier attempt at this run saved a checkpoint. It must then go on from the latest one with no
 * input, or the input would be added twice.
 */
export async function hasBegun({ run, store }: ActiveRun): Promise<boolean> {
  if (run.epoch === 1) return false;
  const latest = await new Checkpointer(store).getTuple({ configurable: { thread_id: run.session_id } });
  return (latest?.metadata as { run_id?: string } | undefined)?.run_id === run.id;
}

function isInterrupt(mode: string, data: unknown): boolean {
  return (
    (mode === "values" || mode === "updates") &&
    typeof data === "object" &&
    data !== null &&
    "__interrupt__" in data
  );
}

/**
 * Runs the graph once, turning what it streams into the protocol's events. `modes` are in the protocol's words.
 * The top-level graph's interrupt events go to `onInterrupt`, and all others to the run's log.
 */
export async function streamGraph(
  { run, log, signal, control }: ActiveRun,
  graph: AnyGraph,
  input: unknown,
  {
    modes,
    onInterrupt,
    ...options
  }: StreamOptions & { modes: string[]; onInterrupt?(event: string, data: unknown): void },
): Promise<Streamed> {
  const wanted = new Set(modes.map((mode) => (mode === "messages-tuple" ? "messages" : mode)));
  const stream = await graph.stream(input, {
    ...options,
    configurable: { ...options.configurable, thread_id: run.session_id, run_id: run.id },
    metadata: { ...options.metadata, run_id: run.id },
    streamMode: [...new Set([...wanted, "values"])] as StreamMode[],
    subgraphs: true,
    // With less, a crash can lose the checkpoint of a step whose effect has happened.
    durability: "sync",
    encoding: undefined,
    signal,
    control,
  });

  const result: Streamed = { paused: false };
  for await (const [namespace, mode, data] of stream as AsyncIterable<[string[], string, unknown]>) {
    const isTop = namespace.length === 0;
    const pauses = isTop && isInterrupt(mode, data);
    if (pauses) result.paused = true;
    else if (isTop && mode === "values") result.values = data as Streamed["values"];

    if (!wanted.has(mode) || !(isTop || mode === "messages" || run.request.stream_subgraphs)) continue;
    const event = run.request.stream_subgraphs ? [mode, ...namespace].join("|") : mode;
    if (pauses && onInterrupt) onInterrupt(event, data);
    else log.append(event, data);
  }
  return result;
}
