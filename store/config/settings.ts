import { closest } from "fastest-levenshtein";
import { parseDocument } from "yaml";
import * as z from "zod";
import { UsageError } from "../errors.ts";
import { type Config, configSchema } from "./schema.ts";

type Schema = z.core.JSONSchema.JSONSchema;

export interface Setting {
  key: string;
  /** Undefined when it is not set and has no default. */
  value: unknown;
  description?: string;
}

function rootSchema(): Schema {
  return z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
}

function childOf({ properties, additionalProperties }: Schema, key: string): Schema | undefined {
  const child = properties ? Object.hasOwn(properties, key) && properties[key] : additionalProperties;
  return typeof child === "object" ? child : undefined;
}

/** Splits at dots, except within a model's name: `models.openai/gpt-4.1.price` has three parts. */
export function pathOf(key: string): string[] {
  const parts = key.split(".").map((part) => part.replace(/^"|"$/g, ""));
  if (parts.includes("")) throw new UsageError(`"${key}" is not a key. Write it like limits.day_usd.`);
  if (parts[0] !== "models" || parts.length < 3) return parts;
  const fields = Object.keys(childOf(childOf(rootSchema(), "models") ?? {}, "")?.properties ?? {});
  const field = parts.findIndex((part, index) => index > 1 && fields.includes(part));
  const end = field === -1 ? parts.length : field;
  return ["models", parts.slice(1, end).join("."), ...parts.slice(end)];
}

/** What a value typed on a command line can mean, likeliest first. The schema decides among them. */
export function readingsOf(text: string): unknown[] {
  const read = (schema: "core" | "failsafe"): unknown[] => {
    const document = parseDocument(text, { schema });
    const value = document.errors.length > 0 ? null : document.toJS();
    // As YAML, `a #b` would lose its end, and 007 its zeros.
    const isText = typeof value === "string" ? !/^["']/.test(text) : /^[+0]\d/.test(text);
    return value === null || isText ? [] : [value];
  };
  return [...read("core"), ...read("failsafe"), text, text.split(/\s*,\s*/).filter(Boolean)];
}

function flatten(schema: Schema, value: unknown, path: string[]): Setting[] {
  const isGroup = typeof value === "object" && value !== null && !Array.isArray(value);
  const keys = isGroup ? Object.keys(schema.properties ?? value) : [];
  if (keys.length === 0) return [{ key: path.join("."), value, description: schema.description }];
  return keys.flatMap((key) =>
    flatten(childOf(schema, key) ?? {}, (value as Record<string, unknown>)[key], [...path, key]),
  );
}

/**
 * The value in force at `path`, defaults included, and each setting under it.
 * @throws UsageError for a key that the file cannot have.
 */
export function settingsAt(config: Config, path: string[]): { value: unknown; settings: Setting[] } {
  let schema = rootSchema();
  let value: unknown = config;
  for (const [depth, key] of path.entries()) {
    const child = childOf(schema, key);
    if (!child) {
      const valid = Object.keys(schema.properties ?? {});
      const nearest = [...path.slice(0, depth), ...(valid.length > 0 ? [closest(key, valid)] : [])];
      throw new UsageError(`Unknown key "${path.join(".")}". Did you mean "${nearest.join(".")}"?`);
    }
    schema = child;
    value = (value as Record<string, unknown> | undefined)?.[key];
  }
  return { value, settings: flatten(schema, value, path) };
}
