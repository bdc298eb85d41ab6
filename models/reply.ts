import { randomBytes } from "node:crypto";
import type { ToolCall, ToolSpec } from "./prompt.ts";
import type { Draft } from "./wires/wire.ts";

const [OPEN, CLOSE] = ["<think>", "</think>"];

/** A reply's text as it streams, less the `<think>` block that many open models begin with. */
export class VisibleText {
  private state: "starting" | "thinking" | "answering" = "starting";
  private undecided = "";
  private shown = "";

  constructor(private readonly onText?: (delta: string) => void) {}

  add(delta: string): void {
    if (this.state === "answering") {
      this.show(delta);
      return;
    }
    const text = (this.undecided + delta).trimStart();
    if (this.state === "thinking") {
      const end = text.indexOf(CLOSE);
      this.undecided = end < 0 ? text.slice(-CLOSE.length) : "";
      if (end >= 0) this.enter("starting", text.slice(end + CLOSE.length));
    } else if (text.startsWith(OPEN)) this.enter("thinking", text.slice(OPEN.length));
    else if (OPEN.startsWith(text)) this.undecided = text;
    else this.enter("answering", text);
  }

  end(): string {
    if (this.state === "starting") this.enter("answering", this.undecided);
    return this.shown;
  }

  private enter(state: VisibleText["state"], rest: string): void {
    this.state = state;
    this.undecided = "";
    this.add(rest);
  }

  private show(text: string): void {
    this.shown += text;
    if (text) this.onText?.(text);
  }
}

export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    // Small models sometimes encode their arguments twice.
    if (typeof value === "string") return parseObject(value);
    return typeof value === "object" && value && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function toolCallsOf({ calls, finish }: Pick<Draft, "calls" | "finish">): ToolCall[] {
  // A reply that was cut off before a call's arguments did not mean "no arguments".
  const whole = calls.filter((call) => call.args || (call.name && finish !== "length"));
  const taken = new Set<string>();
  return whole.map((call) => {
    const id = call.id && !taken.has(call.id) ? call.id : `call_${randomBytes(9).toString("hex")}`;
    taken.add(id);
    const args = /^\s*(null)?\s*$/.test(call.args) ? {} : parseObject(call.args);
    return args ? { id, name: call.name, args } : { id, name: call.name, args: {}, malformed: call.args };
  });
}

/**
 * The calls in a reply that is nothing but calls written as text, as a small model gives when its server has no
 * parser for them. Any other text, such as a call quoted inside an answer, gives none.
 */
export function callsWrittenAsText(text: string, tools: ToolSpec[]): Draft["calls"] {
  const pieces = text.split(/<\/?tool_call>/).filter((piece) => piece.trim());
  const calls = pieces.flatMap((piece) => {
    const { name, parameters, arguments: args = parameters } = parseObject(piece) ?? {};
    const tool = tools.find((tool) => tool.name === name);
    return tool && args ? { id: "", name: tool.name, args: JSON.stringify(args) } : [];
  });
  return calls.length === pieces.length ? calls : [];
}
