/** It hands over to the planner and runs nothing, so it has no step, and the plan is no tool's output. */
const HAND_OVER = "make_plan";

/** What is measured of a prompt. */
export interface MeasuredPrompt {
  system: string;
  messages: readonly { role: string; text: string; name?: string; toolCalls?: unknown[] }[];
  tools: unknown;
}

/** The fraction of a prompt's characters that each tool's output makes up. */
export function toolShares({ system, messages, tools }: MeasuredPrompt): Map<string, number> {
  const lengths = new Map<string, number>();
  for (const { role, name, text } of messages) {
    if (role === "tool" && name && name !== HAND_OVER && text)
      lengths.set(name, (lengths.get(name) ?? 0) + text.length);
  }
  if (lengths.size === 0) return lengths;
  const total = messages.reduce(
    (sum, { text, toolCalls }) =>
      sum + text.length + (toolCalls?.length ? JSON.stringify(toolCalls).length : 0),
    system.length + JSON.stringify(tools).length,
  );
  return new Map([...lengths].map(([tool, length]) => [tool, length / total]));
}
