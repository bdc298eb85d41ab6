import { type RawBuilder, type SqlBool, sql } from "kysely";
import type { Dialect } from "./database.ts";
import { UsageError } from "./errors.ts";

export type JsonObject = Record<string, unknown>;
type Condition = RawBuilder<SqlBool>;

const MAX_CONDITIONS = 100;
const ORDERINGS: Record<string, string> = { $gt: ">", $gte: ">=", $lt: "<", $lte: "<=" };
/** The escape of U+0000 or of a lone surrogate, after any escaped backslashes. */
const REFUSED_BY_JSONB = /(?<!\\)((?:\\\\)*)\\u(0000|d[89a-f][0-9a-f]{2})/.source;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Conditions on the value at one path in a column of JSON text. */
interface Field {
  equals(value: unknown): Condition;
  hasElement(value: unknown): Condition;
  /** Numbers compare with numbers and strings with strings. Anything else does not match. */
  compares(operator: string, value: number | string): Condition;
}

function sqliteField(column: string, path: string[]): Field {
  const json = sql.ref(column);
  const at = `$${path.map((key) => `.${JSON.stringify(key)}`).join("")}`;
  return {
    // Both sides were written by JSON.stringify, so equal values have equal text.
    equals: (value) => sql`(${json} -> ${at}) is ${JSON.stringify(value)}`,
    hasElement: (value) =>
      sql`json_type(${json}, ${at}) = 'array' and exists (select 1 from json_each(${json}, ${at}) as element
        where (${json} -> (${at} || '[' || element.key || ']')) = ${JSON.stringify(value)})`,
    compares: (operator, value) =>
      sql`json_type(${json}, ${at}) in ${sql.raw(typeof value === "string" ? "('text')" : "('integer', 'real')")}
        and (${json} ->> ${at}) ${sql.raw(operator)} ${value}`,
  };
}

function postgresField(column: string, path: string[]): Field {
  // One row that jsonb refuses would fail every search, so those characters become what postgres/text.ts makes them.
  const jsonb = (text: unknown): RawBuilder<unknown> =>
    sql`regexp_replace(${text}, ${sql.lit(REFUSED_BY_JSONB)}, ${sql.lit("\\1\\\\uffff\\2")}, 'g')::jsonb`;
  const field = sql`(${jsonb(sql.ref(column))} #> ${path})`;
  return {
    equals: (value) => sql`${field} is not distinct from ${jsonb(JSON.stringify(value))}`,
    hasElement: (value) => sql`${field} @> ${jsonb(JSON.stringify([value]))}`,
    compares: (operator, value) =>
      typeof value === "string"
        ? sql`jsonb_typeof(${field}) = 'string' and (${field} #>> '{}') collate "C" ${sql.raw(operator)} ${value}`
        : sql`jsonb_typeof(${field}) = 'number' and ${field} ${sql.raw(operator)} ${jsonb(JSON.stringify(value))}`,
  };
}

function operate(field: Field, operator: string, operand: unknown): Condition {
  const ordering = ORDERINGS[operator];
  if (ordering && (typeof operand === "number" || typeof operand === "string")) {
    return field.compares(ordering, operand);
  }
  if (operator === "$eq") return field.equals(operand);
  if (operator === "$ne") return sql`not (${field.equals(operand)})`;
  if (/^\$n?in$/.test(operator) && Array.isArray(operand) && operand.length <= MAX_CONDITIONS) {
    const any = sql.join([sql`1 = 0`, ...operand.map(field.equals)], sql` or `);
    return operator === "$in" ? sql`(${any})` : sql`not (${any})`;
  }
  throw new UsageError(
    `Cannot filter by ${operator}. Use $eq or $ne; $gt, $gte, $lt or $lte with a number or string; or $in or $nin with a list of up to ${MAX_CONDITIONS}.`,
  );
}

/**
 * Whether a column of JSON text matches a filter: objects by the keys that the filter names, lists by
 * holding each of its elements, and anything else by equality or by an operator such as `{ $gt: 3 }`.
 */
export function matchesJson(dialect: Dialect, column: string, filter: JsonObject): Condition {
  const fieldAt = dialect === "postgres" ? postgresField : sqliteField;
  function conditionsAt(path: string[], wanted: unknown): Condition[] {
    const field = fieldAt(column, path);
    if (Array.isArray(wanted) && wanted.length > 0) return wanted.map(field.hasElement);
    if (!isJsonObject(wanted)) return wanted === undefined ? [] : [field.equals(wanted)];
    return Object.entries(wanted).flatMap(([key, inner]) =>
      key.startsWith("$") && path.length > 0
        ? operate(field, key, inner)
        : conditionsAt([...path, key], inner),
    );
  }
  const conditions = conditionsAt([], filter);
  if (conditions.length > MAX_CONDITIONS) {
    throw new UsageError(`A filter may have up to ${MAX_CONDITIONS} conditions.`);
  }
  return sql`(${sql.join([sql`1 = 1`, ...conditions], sql` and `)})`;
}
