import { DeltaSnapshot, isDeltaSnapshot } from "@langchain/langgraph-checkpoint";

/** Graph state as plain JSON. What JSON cannot say is a `Tagged` node. */
export type Tree = null | boolean | number | string | Tree[] | Branch;
export type Branch = { [key: string]: Tree };
export type Tagged = { "~": string; value: Tree };

/** Stands in for a value that the caller stores its own way, or returns undefined to leave it. */
type Substitute = (value: object) => Tagged | undefined;

/** The values of the nodes that `decode` cannot rebuild by itself. */
export type Resolved = ReadonlyMap<Tagged, unknown>;

const TAG = "~";

const REVIVERS = new Map<string, (value: never) => unknown>([
  ["undefined", () => undefined],
  ["bigint", (digits: string) => BigInt(digits)],
  ["bytes", (base64: string) => new Uint8Array(Buffer.from(base64, "base64"))],
  ["buffer", (base64: string) => Buffer.from(base64, "base64")],
  ["set", (items: unknown[]) => new Set(items)],
  ["map", (entries: [unknown, unknown][]) => new Map(entries)],
  ["object", (entries: [string, unknown][]) => Object.fromEntries(entries)],
  ["regexp", ([source, flags]: [string, string]) => new RegExp(source, flags)],
  ["error", (message: string) => new Error(message)],
  ["delta", (value: unknown) => new DeltaSnapshot(value)],
]);

export function tagged(tag: string, value: Tree): Tagged {
  return { [TAG]: tag, value };
}

function isTagged(branch: Branch): branch is Tagged {
  return branch[TAG] !== undefined;
}

function isPlain(value: object): value is Record<string, unknown> {
  return Object.getPrototypeOf(value) === Object.prototype;
}

/** Copies `root` at once, so that later changes to it cannot reach what is saved. */
export function encode(root: unknown, substitute?: Substitute): Tree {
  const ancestors: object[] = [];

  function visit(value: unknown): Tree {
    if (typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : null;
    if (typeof value === "bigint") return tagged("bigint", String(value));
    if (value === undefined) return tagged("undefined", 0);
    if (typeof value !== "object" || value === null) return null;
    if (ancestors.includes(value)) return "[Circular]";
    ancestors.push(value);
    const tree = substitute?.(value) ?? visitObject(value);
    ancestors.pop();
    return tree;
  }

  function visitObject(value: object): Tree {
    if (Array.isArray(value)) return Array.from(value, visit);
    const record = value as Record<string, unknown>;
    if (isPlain(value) && typeof record.toJSON !== "function") return visitFields(record);
    if (value instanceof Uint8Array) {
      return tagged(Buffer.isBuffer(value) ? "buffer" : "bytes", Buffer.from(value).toString("base64"));
    }
    if (value instanceof Set) return tagged("set", visit([...value]));
    if (value instanceof Map) return tagged("map", visit([...value]));
    if (value instanceof RegExp) return tagged("regexp", [value.source, value.flags]);
    if (value instanceof Error) return tagged("error", value.message);
    if (isDeltaSnapshot(value)) return tagged("delta", visit(value.value));
    if (record.lc_serializable) return tagged("langchain", JSON.stringify(value));
    return typeof record.toJSON === "function" ? visit(record.toJSON()) : visitFields(record);
  }

  function visitFields(record: Record<string, unknown>): Tree {
    const branch: Branch = {};
    for (const key of Object.keys(record)) {
      if (key === TAG || key === "__proto__") return tagged("object", visit(Object.entries(record)));
      if (typeof record[key] !== "function") branch[key] = visit(record[key]);
    }
    return branch;
  }

  return visit(root);
}

/** The nodes of `tree` that `decode` needs to find in `Resolved`. */
export function unresolved(tree: Tree, found: Tagged[] = []): Tagged[] {
  if (typeof tree !== "object" || tree === null) return found;
  if (!Array.isArray(tree) && isTagged(tree) && !REVIVERS.has(tree[TAG])) found.push(tree);
  else for (const child of Object.values(tree)) unresolved(child, found);
  return found;
}

/** Builds a value that shares nothing mutable with `tree`. */
export function decode(tree: Tree, resolved?: Resolved): unknown {
  if (typeof tree !== "object" || tree === null) return tree;
  if (Array.isArray(tree)) return tree.map((item) => decode(item, resolved));
  if (isTagged(tree)) {
    const revive = REVIVERS.get(tree[TAG]);
    return revive ? revive(decode(tree.value, resolved) as never) : resolved?.get(tree);
  }
  const record: Record<string, unknown> = { ...tree };
  for (const key in tree) {
    const child = tree[key];
    if (typeof child === "object") record[key] = decode(child, resolved);
  }
  return record;
}

/** Whether `value` would encode to `tree`. It runs over a whole history at each step, so it rarely allocates. */
export function matches(tree: unknown, value: unknown): boolean {
  return tree === value || matchesDeeply(tree, value);
}

function matchesDeeply(tree: unknown, value: unknown): boolean {
  if (tree === undefined || typeof value === "string") return false;
  if (typeof tree === "object" && tree !== null) {
    if (Array.isArray(tree)) {
      if (Array.isArray(value)) return itemsMatch(tree, value);
    } else if (isTagged(tree as Branch)) {
      if (value === undefined) return (tree as Tagged)[TAG] === "undefined";
    } else if ((value as object | null | undefined)?.constructor === Object) {
      if (fieldsMatch(tree as Branch, value as Branch)) return true;
    }
  }
  return JSON.stringify(encode(value)) === JSON.stringify(tree);
}

function itemsMatch(trees: Tree[], items: unknown[]): boolean {
  if (trees.length !== items.length) return false;
  for (let index = 0; index < trees.length; index++) if (!matches(trees[index], items[index])) return false;
  return true;
}

function fieldsMatch(branch: Branch, record: Record<string, unknown>): boolean {
  let surplus = 0;
  for (const key in record) {
    const tree = branch[key];
    if (tree === undefined || !matches(tree, record[key])) return false;
    surplus++;
  }
  for (const _ in branch) surplus--;
  return surplus === 0;
}
