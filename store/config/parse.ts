import { closest } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import * as z from "zod";
import { UsageError } from "../errors.ts";
import { type Config, configSchema } from "./schema.ts";

type Path = PropertyKey[];

/** @throws UsageError with the file, the line and the nearest valid spelling of each mistake. */
export function parseConfig(text: string, file: string): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;

  const [syntaxError] = document.errors;
  if (syntaxError) throw new UsageError(`${at(syntaxError.pos[0])}: ${syntaxError.message}`);

  // A key with nothing after it, as when its lines are commented out, means the same as no key.
  const values = document.toJS({ reviver: (_key, value) => value ?? undefined });
  const parsed = configSchema.safeParse(values ?? {}, { reportInput: true });
  if (parsed.success) return parsed.data;

  const mistakes = parsed.error.issues.flatMap(describeIssue);
  throw new UsageError(
    mistakes.map(([path, advice]) => `${at(offsetOf(document, path))}: ${advice}`).join("\n"),
  );
}

function describeIssue(issue: z.core.$ZodIssue): [Path, string][] {
  const name = issue.path.join(".") || "the file";
  if (issue.code === "unrecognized_keys") {
    const valid = keysAt(issue.path);
    return issue.keys.map((key) => [
      [...issue.path, key],
      `unknown key "${[...issue.path, key].join(".")}".${valid.length > 0 ? ` Did you mean "${closest(key, valid)}"?` : ""}`,
    ]);
  }
  if (issue.code === "invalid_value") {
    const valid = issue.values.map(String);
    const nearest = closest(String(issue.input), valid);
    return [[issue.path, `${name} must be one of ${valid.join(", ")}. Did you mean "${nearest}"?`]];
  }
  return [[issue.path, `${name}: ${issue.message.replace(/^Invalid input: /, "")}`]];
}

function keysAt(path: Path): string[] {
  type Node = z.core.JSONSchema.JSONSchema;
  let node: Node | undefined = z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  const alternatives = (schema?: Node): Node[] => schema?.anyOf ?? schema?.oneOf ?? (schema ? [schema] : []);
  for (const key of path) {
    const children: unknown[] = alternatives(node).map(
      (option) => option.properties?.[String(key)] ?? option.items ?? option.additionalProperties,
    );
    node = children.find(Boolean) as Node | undefined;
  }
  return alternatives(node).flatMap((option) => Object.keys(option.properties ?? {}));
}

/** Where the key at `path` is written, or its nearest parent if it is missing. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === String(path.at(-1)))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
