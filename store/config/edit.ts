import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { isMap, parseDocument } from "yaml";
import { UsageError } from "../errors.ts";
import { readTextIfPresent } from "../home.ts";
import { parseConfig } from "./parse.ts";
import type { Config } from "./schema.ts";

/**
 * config.yaml with each path set to its value and its comments kept. Nothing is written until `save`.
 * @throws UsageError if the result is not valid.
 */
export function editConfig(
  folder: string,
  changes: [path: string[], value: unknown][],
): { config: Config; save(): void } {
  const file = join(folder, "config.yaml");
  const document = parseDocument(readTextIfPresent(file) ?? "");
  for (const [path, value] of changes) {
    // A key with nothing after it holds null, which `setIn` cannot go through.
    for (let depth = 0; depth < path.length; depth++) {
      const parent = path.slice(0, depth);
      if (!isMap(document.getIn(parent))) document.setIn(parent, document.createNode({}));
    }
    document.setIn(path, value);
  }
  const text = document.toString();
  return { config: parseConfig(text, file), save: () => writeFileSync(file, text, { mode: 0o600 }) };
}

/** Sets variables in a profile's .env, and leaves its other lines as they are. */
export function saveSecrets(folder: string, secrets: Record<string, string>): void {
  const file = join(folder, ".env");
  const others = (readTextIfPresent(file) ?? "")
    .trimEnd()
    .split(/\r?\n/)
    .filter((line, at) => (line || at > 0) && !Object.hasOwn(secrets, Object.keys(parseEnv(line))[0] ?? ""));
  const added = Object.entries(secrets).map(([name, value]) => {
    const line = ["", "'", '"', "`"]
      .map((quote) => `${name}=${quote}${value}${quote}`)
      .find((written) => (parseEnv(written) as Record<string, string>)[name] === value);
    if (!line)
      throw new UsageError(`${name} holds every kind of quote, which a .env file cannot. Choose another.`);
    return line;
  });
  writeFileSync(file, `${[...others, ...added].join("\n")}\n`, { mode: 0o600 });
}
