import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StreamMode } from "@langchain/langgraph";
import type { JsonObject } from "../store/json-filter.ts";
import { addressOf, errorOnWire } from "./wire.ts";

/** For each of the protocol's stream modes, the LangGraph mode that it is made from. */
export const STREAM_MODES = {
  values: "values",
  updates: "updates",
  messages: "messages",
  "messages-tuple": "messages",
  custom: "custom",
  tools: "tools",
  tasks: "tasks",
  checkpoints: "checkpoints",
  debug: "debug",
  lifecycle: "tasks",
  events: "values",
} as const satisfies Record<string, StreamMode>;

interface CheckpointEvent {
  config: RunnableConfig;
  parentConfig?: RunnableConfig;
  tasks: { state?: RunnableConfig }[];
}

interface TaskEvent {
  id: string;
  input?: { lg_tool_call?: { id?: string }; tool_call?: { id?: string } };
  result?: unknown;
  interrupts?: unknown[];
  error?: unknown;
}

/** A live config holds callbacks, the checkpointer and LangGraph's own plumbing. */
function publicPart({ callbacks: _, configurable = {}, ...rest }: RunnableConfig): JsonObject {
  const entries = Object.entries(configurable).filter(([key]) => !key.startsWith("__"));
  return { ...rest, configurable: Object.fromEntries(entries) };
}

function checkpointOnWire({ config, parentConfig, tasks, ...rest }: CheckpointEvent): JsonObject {
  return {
    ...rest,
    config: publicPart(config),
    parent_config: parentConfig && publicPart(parentConfig),
    checkpoint: addressOf(config),
    parent_checkpoint: addressOf(parentConfig),
    tasks: tasks.map(({ state, ...task }) => (state ? { ...task, checkpoint: addressOf(state) } : task)),
  };
}

/** Turns what a graph streams into the events of the modes that a run asked for. */
export class StreamTranslator {
  private readonly announced = new Set<string>();
  private readonly completed = new Set<string>();
  /** By the id of the task that runs each. */
  private readonly runningSubgraphs = new Map<string, string[]>();
  private readonly toolCallOfTask = new Map<string, string | undefined>();

  constructor(
    private readonly modes: ReadonlySet<string>,
    private readonly showsSubgraphs: boolean,
    private readonly emit: (event: string, data: unknown) => void,
  ) {}

  add(namespace: string[], mode: string, data: unknown): void {
    const { modes } = this;
    if (mode === "tasks" && modes.has("lifecycle")) this.followSubgraphs(namespace, data as TaskEvent);
    if (namespace.length > 0 && !this.showsSubgraphs && mode !== "messages") return;
    if (modes.has("messages")) {
      if (mode === "messages") this.addPartial(...(data as [BaseMessage, JsonObject]));
      if (mode === "values" && namespace.length === 0) this.addCompleted(Object(data).messages);
    }
    if (!modes.has(mode === "messages" ? "messages-tuple" : mode)) return;

    const event = this.showsSubgraphs ? [mode, ...namespace].join("|") : mode;
    const fields = Object(data);
    if (mode === "checkpoints") {
      if (fields.config) this.emit(event, checkpointOnWire(fields));
    } else if (mode === "debug" && fields.type === "checkpoint") {
      this.emit(event, { ...fields, payload: checkpointOnWire(fields.payload) });
    } else {
      this.emit(event, data);
    }
  }

  /** The graph threw, and took with it the subgraphs that were running. */
  fail(error: unknown): void {
    for (const id of [...this.runningSubgraphs.keys()].reverse())
      this.followSubgraphs([], { id, result: {}, error });
  }

  /** Only the new piece is emitted. Readers add the pieces up, or a long answer would be stored quadratically. */
  private addPartial(piece: BaseMessage, { tags: _, ...metadata }: JsonObject): void {
    // Only chunks have `concat`. Their class cannot tell, as it may be from a project's own copy of LangChain.
    if (piece.type !== "ai" || !("concat" in piece) || !piece.id) return;
    if (!this.announced.has(piece.id)) this.emit("messages/metadata", { [piece.id]: { metadata } });
    this.announced.add(piece.id);
    this.emit("messages/partial", piece);
  }

  private addCompleted(messages: unknown): void {
    const fresh = [messages]
      .flat()
      .filter((message) => Object(message).id && !this.completed.has(Object(message).id));
    for (const message of fresh) this.completed.add(Object(message).id);
    if (fresh.length > 0) this.emit("messages/complete", fresh);
  }

  /** A subgraph has started when its first task does, and has ended when the task around it does. */
  private followSubgraphs(namespace: string[], task: TaskEvent): void {
    if (!("result" in task)) {
      this.toolCallOfTask.set(task.id, (task.input?.lg_tool_call ?? task.input?.tool_call)?.id);
      // A second call from the same task adds a bare number to the namespace.
      const named = namespace.slice(0, namespace.findLastIndex((part) => part.includes(":")) + 1);
      const outerTask = named.at(-1)?.split(":").at(-1);
      if (!outerTask || this.runningSubgraphs.has(outerTask)) return;
      this.runningSubgraphs.set(outerTask, named);
      this.emitLifecycle(outerTask, { event: "started" });
      return;
    }
    if (task.error) this.emitLifecycle(task.id, { event: "failed", error: errorOnWire(task.error) });
    else this.emitLifecycle(task.id, { event: task.interrupts?.length ? "interrupted" : "completed" });
    this.runningSubgraphs.delete(task.id);
    this.toolCallOfTask.delete(task.id);
  }

  private emitLifecycle(taskId: string, change: JsonObject): void {
    const namespace = this.runningSubgraphs.get(taskId);
    const tool_call_id = this.toolCallOfTask.get(taskId);
    if (namespace) this.emit(["lifecycle", ...namespace].join("|"), { ...change, tool_call_id, namespace });
  }
}
