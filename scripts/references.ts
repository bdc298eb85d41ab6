import type { Command } from "commander";
import * as z from "zod";
import { createProgram } from "../cli/program.ts";
import { configSchema } from "../store/config/schema.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const GENERATED = "<!-- Generated from the code by `npm run docs`. -->";
const cell = (text = ""): string => text.replaceAll("|", "\\|").replaceAll("\n", " ");

function commandRows(command: Command, path: string): string[] {
  const words = command.registeredArguments.map((argument) => {
    const name = `${argument.name()}${argument.variadic ? "..." : ""}`;
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  const options = command.options.map(({ flags, description, argChoices, defaultValue }) => {
    const notes = [
      argChoices?.join(", "),
      defaultValue !== undefined && defaultValue !== false && `default ${defaultValue}`,
    ].filter(Boolean);
    return flags === "--json"
      ? "`--json`"
      : `\`${flags}\` ${description}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
  });
  const row = `| \`${cell([path, ...words].join(" "))}\` | ${cell(command.description())} | ${cell(options.join("<br>"))} |`;
  const below = command.commands.flatMap((child) => commandRows(child, `${path} ${child.name()}`));
  return command.parent && below.length > 0 ? below : [row, ...below];
}

function typeOf(schema: Schema): string {
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].join(" or ");
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  if (schema.type === "array") return "list";
  return schema.type === "object" ? "map" : String(schema.type ?? "any");
}

function settingRows(schema: Schema, path: string[]): string[] {
  const below = [schema, ...(schema.anyOf ?? [])].flatMap(
    ({ properties = {}, additionalProperties: named }) => [
      ...Object.entries(properties).flatMap(([key, child]) => settingRows(child as Schema, [...path, key])),
      ...(typeof named === "object" ? settingRows(named, [...path, "NAME"]) : []),
    ],
  );
  if (!schema.description) return below;
  const fallback =
    schema.default === undefined || below.length > 0 ? "" : `\`${JSON.stringify(schema.default)}\``;
  return [
    `| \`${path.join(".")}\` | ${typeOf(schema)} | ${cell(fallback)} | ${cell(schema.description)} |`,
    ...below,
  ];
}

/** The reference pages, by path. */
export function references(): Record<string, string> {
  const settings = settingRows(z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" }), []);
  return {
    "docs/commands.md": `# Commands

${GENERATED}

An id may be shortened to a unique prefix. Results go to standard output, and everything else to standard error.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed, as when a provider cannot be reached or refuses the key |
| 2 | Wrong usage or configuration, a missing key included |
| 3 | Waiting for approval |
| 4 | Stopped at a limit |
| 130 | Cancelled |

| Command | What it does | Options |
|---|---|---|
${commandRows(createProgram(), "athar").join("\n")}
`,
    "docs/configuration.md": `# Configuration

${GENERATED}

\`\`\`
~/.athar/                  folders 0700, files 0600
  sessions.sqlite          sessions, checkpoints, runs, approvals, spend, traces and queues
  profiles/NAME/           the first profile is "default"
    config.yaml  .env  SOUL.md  USER.md  MEMORY.md
\`\`\`

Keys go in the profile's \`.env\`; one that is not there is read from the environment. A key never selects a model.
Both files are read again when they change.

| Variable | Meaning |
|---|---|
| \`ATHAR_HOME\` | Replaces \`~/.athar\` |
| \`ATHAR_PROFILE\` | The profile, when \`-p\` is not given |
| \`ATHAR_MODEL\` | Replaces \`model\` |
| \`ATHAR_DATABASE_URL\` | Stores everything in [PostgreSQL](postgres.md) |
| \`ATHAR_LEASE_MS\` | How long a silent process keeps its runs; 30000 by default |
| \`NO_COLOR\` | Turns colour off |
| \`OTEL_*\`, \`LANGSMITH_*\` | Turn on and set up the [exporters](traces.md) |

## config.yaml

Every key is optional. Edit the file, or use \`athar config set KEY VALUE\`.

| Key | Type | Default | Meaning |
|---|---|---|---|
${[...new Set(settings)].join("\n")}
`,
  };
}
