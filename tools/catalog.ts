import * as z from "zod";
import type { ToolSpec } from "../models/prompt.ts";
import type { Profile } from "../store/profile.ts";
import type { Session } from "../store/sessions.ts";
import { editFile } from "./edit-file.ts";
import { listFiles } from "./list-files.ts";
import { readFile } from "./read-file.ts";
import { readPage } from "./read-page.ts";
import { searchFiles } from "./search-files.ts";
import { shell } from "./shell.ts";
import type { Tool } from "./tool.ts";
import { webSearch } from "./web-search.ts";
import { writeFile } from "./write-file.ts";

/** The built-in tools that this session is offered. */
export function builtInTools({ config }: Profile, session: Session): Tool[] {
  const tools: Tool[] = [];
  if (session.workspace) tools.push(searchFiles, readFile, listFiles, editFile, writeFile);
  if (session.workspace && (session.origin === "cli" || config.gateway.shell)) tools.push(shell);
  if (config.web.search) tools.push(webSearch);
  return [...tools, readPage];
}

const jsonSchemas = new WeakMap<z.ZodType, ToolSpec["parameters"]>();

export function specOf({ name, description, schema, parameters }: Tool): ToolSpec {
  if (parameters) return { name, description, parameters };
  const { $schema: _, ...derived } = jsonSchemas.get(schema) ?? z.toJSONSchema(schema, { io: "input" });
  jsonSchemas.set(schema, derived);
  return { name, description, parameters: derived };
}
