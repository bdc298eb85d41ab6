/** A message as it is stored. Reading one needs no LangChain. */
export interface Body {
  type: string;
  chunk?: true;
  fields: Record<string, unknown>;
}

export type Role = "user" | "assistant" | "tool" | "system";

export interface Words {
  role: Role;
  text: string;
  /** The text without attachments; empty in a note of Athar's own, whose role is `system`. */
  typed: string;
  /** The tool that a result came from. */
  tool?: string;
}

interface Marks {
  athar?: { typed_length?: number; synthetic?: unknown };
}

const ROLES = new Map<unknown, Role>([
  ["human", "user"],
  ["user", "user"],
  ["ai", "assistant"],
  ["assistant", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
]);

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.map((block) => textOf(block?.type === "text" ? block.text : block)).join("");
}

export function wordsOf({ type, fields }: Body): Words {
  const text = textOf(fields.content);
  const marks = (fields.additional_kwargs as Marks | undefined)?.athar;
  if (marks?.synthetic) return { role: "system", text, typed: "" };
  const role = ROLES.get(type === "generic" ? fields.role : type) ?? "system";
  const words = { role, text, typed: text.slice(0, marks?.typed_length) };
  return role === "tool" && typeof fields.name === "string" ? { ...words, tool: fields.name } : words;
}

/** What recall may find: the words of the user and the assistant. */
export function searchableText(body: Body): string {
  const { role, text } = wordsOf(body);
  return role === "user" || role === "assistant" ? text : "";
}
