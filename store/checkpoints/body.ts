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
  /** The text without attachments; empty in a note of Athar's own. */
  typed: string;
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

function marksOf({ fields }: Body): Marks["athar"] {
  return (fields.additional_kwargs as Marks | undefined)?.athar;
}

export function wordsOf(body: Body): Words {
  const role = ROLES.get(body.type === "generic" ? body.fields.role : body.type) ?? "system";
  const text = textOf(body.fields.content);
  const marks = marksOf(body);
  return { role, text, typed: marks?.synthetic ? "" : text.slice(0, marks?.typed_length) };
}

/** What recall may find: the words of the user and the assistant. */
export function searchableText(body: Body): string {
  const { role, text } = wordsOf(body);
  return (role === "user" || role === "assistant") && !marksOf(body)?.synthetic ? text : "";
}
