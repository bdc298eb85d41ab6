import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { configSchema } from "./schema.ts";

export type Path = PropertyKey[];
type Schema = z.core.JSONSchema.JSONSchema;

const SECRET_KEY = /^(?:api_?key|key|(?:bot_)?token|password|secret)$/i;
const EXPECTED: Record<string, string> = {
  number: "Write it with no quotes or unit, such as 5 or 0.5",
  int: "Write a whole number, with no quotes",
  boolean: "Write true or false",
  array: "Write a list, such as [one, two]",
  object: 'Write "key: value", with a space after the colon',
  record: 'Write "key: value", with a space after the colon',
};

function alternatives(schema?: Schema): Schema[] {
  return schema?.anyOf ?? schema?.oneOf ?? (schema ? [schema] : []);
}

function schemaAt(path: Path): Schema | undefined {
  let node: Schema | undefined = z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  for (const key of path) {
    const children: unknown[] = alternatives(node).map(
      (option) => option.properties?.[String(key)] ?? option.items ?? option.additionalProperties,
    );
    node = children.find(Boolean) as Schema | undefined;
  }
  return node;
}

function childrenOf(schema?: Schema): [string, Schema][] {
  return alternatives(schema).flatMap(
    (option) => Object.entries(option.properties ?? {}) as [string, Schema][],
  );
}

/** Every place where `key` is valid, for one that was written at the wrong depth. */
function homesOf(key: string, schema = schemaAt([]), path: string[] = []): string[][] {
  return childrenOf(schema).flatMap(([name, child]) =>
    name === key ? [path] : homesOf(key, child, [...path, name]),
  );
}

/** Undefined when nothing is near: a far guess only misleads. */
function nearest(word: string, valid: string[]): string | undefined {
  const typed = word.toLowerCase();
  const guess = closest(typed, valid);
  if (guess && distance(typed, guess) <= Math.max(2, Math.floor(guess.length / 3))) return guess;
  return valid.find((name) => name.startsWith(typed));
}

function cureForKey(path: Path, key: string): string {
  const valid = childrenOf(schemaAt(path)).map(([name]) => name);
  if (/^\s/.test(key))
    return "It is indented with no-break spaces, as text copied from a page can be. Use spaces.";
  const variable = SECRET_KEY.test(key) && valid.find((name) => name.endsWith("_env"));
  if (variable) return `Did you mean "${variable}"? It names a variable, and the secret itself goes in .env.`;
  const [outer = "", ...inner] = key.split(".");
  if (inner.length > 0 && valid.includes(outer))
    return `Write "${outer}:", with "${inner.join(".")}" indented below it.`;
  const guess = nearest(key, valid);
  if (guess) return `Did you mean "${guess}"?`;
  const homes = homesOf(key).map((home) =>
    home.length > 0 ? `indented under "${home.join(".")}"` : "at the top, with no indent",
  );
  return homes.length === 1 ? `It belongs ${homes[0]}.` : `The keys here are ${valid.join(", ")}.`;
}

/** Each mistake in a zod issue: where it is, and how to mend it. */
export function adviceOn(issue: z.core.$ZodIssue): [Path, string][] {
  const { path } = issue;
  const name = path.join(".") || "the file";
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => [
      [...path, key],
      `unknown key "${[...path, key].join(".")}". ${cureForKey(path, key)}`,
    ]);
  }
  if (issue.code === "invalid_value") {
    const valid = issue.values.map(String);
    const guess = nearest(String(issue.input), valid);
    return [[path, `${name} must be one of ${valid.join(", ")}.${guess ? ` Did you mean "${guess}"?` : ""}`]];
  }
  const isMistyped =
    issue.code === "invalid_type" && issue.input !== undefined && issue.message.startsWith("Invalid input");
  const cure = isMistyped && EXPECTED[issue.expected];
  return [
    [
      path,
      `${name}: ${issue.message.replace(/^(Invalid input|Too small|Too big): /, "")}${cure ? `. ${cure}.` : ""}`,
    ],
  ];
}
