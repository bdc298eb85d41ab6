import { readdir } from "node:fs/promises";
import { resolve } from "node:path";
import { OFFLINE } from "../../models/route.ts";
import { type CommandInfo, commandsFor } from "../../sessions/commands/table.ts";
import { shortId } from "../../sessions/labels.ts";
import type { Profile } from "../../store/profile.ts";
import type { Store } from "../../store/store.ts";

export interface Candidate {
  word: string;
  note?: string;
}

/** The commands that a half-typed one could become, or the one whose argument is being typed. */
export function commandsMatching(text: string): CommandInfo[] {
  const [, name, space] = /^\/([a-z]*)( |$)/.exec(text) ?? [];
  if (name === undefined) return [];
  return commandsFor("cli").filter((command) =>
    space ? command.name === name : command.name.startsWith(name),
  );
}

async function pathsLike(word: string, workspace: string): Promise<Candidate[]> {
  const folder = word.slice(0, word.lastIndexOf("/") + 1);
  const entries = await readdir(resolve(workspace, folder), { withFileTypes: true }).catch(() => []);
  return entries
    .filter(({ name }) => !name.startsWith(".") || word.startsWith(`${folder}.`))
    .map((entry) => ({ word: folder + entry.name + (entry.isDirectory() ? "/" : "") }));
}

async function argumentsOf(command: string, store: Store, { config }: Profile): Promise<Candidate[]> {
  if (command === "switch") {
    const sessions = await store.sessions.list({ limit: 50 });
    return sessions.map(({ id, title }) => ({ word: shortId(id), note: title ?? undefined }));
  }
  const models = [
    config.model,
    ...Object.values(config.roles),
    ...config.fallbacks,
    ...Object.keys(config.models),
  ];
  const words: Record<string, (string | undefined)[]> = {
    model: [...models, OFFLINE, "default"],
    approve: ["once", "session", "always"],
  };
  return [...new Set(words[command])].flatMap((word) => (word ? { word } : []));
}

/** What Tab does at the end of `text`: the characters to add, and the choices that are still open. */
export async function complete(
  text: string,
  { store, profile, workspace }: { store: Store; profile: Profile; workspace: string | null },
): Promise<{ addition: string; choices: Candidate[] }> {
  const typed =
    text
      .slice(-500)
      .split(/[\s`"'(]/)
      .at(-1) ?? "";
  const commands = commandsMatching(text);
  let candidates: Candidate[] = [];
  if (commands[0] && typed === text) candidates = commands.map(({ name }) => ({ word: `/${name}` }));
  else if (commands[0]) candidates = await argumentsOf(commands[0].name, store, profile);
  else if (workspace) candidates = await pathsLike(typed, workspace);

  const matches = candidates.filter(({ word }) => word.startsWith(typed));
  const first = matches[0]?.word ?? typed;
  if (matches.length === 1)
    return { addition: first.slice(typed.length) + (first.endsWith("/") ? "" : " "), choices: [] };
  const shared = [...first];
  while (!matches.every(({ word }) => word.startsWith(shared.join("")))) shared.pop();
  // Commands are already listed as they are typed.
  return {
    addition: shared.join("").slice(typed.length),
    choices: commands[0] && typed === text ? [] : matches,
  };
}
