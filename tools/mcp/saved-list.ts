import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import type { Launch } from "./launch.ts";

const listedTool = z.object({
  name: z.string(),
  description: z.string().optional(),
  inputSchema: z.record(z.string(), z.unknown()),
});
const savedList = z.union([
  z.object({ tools: z.array(listedTool) }),
  z.object({ failure: z.string(), retryAt: z.number() }),
]);

export type ListedTool = z.output<typeof listedTool>;
/** What the last start of a server found, for every process of the profile to use. */
type SavedList = z.output<typeof savedList>;

export async function readList({ listFile, key }: Launch): Promise<SavedList | undefined> {
  try {
    const saved = JSON.parse(await readFile(listFile, "utf8"));
    return saved.key === key ? savedList.parse(saved) : undefined;
  } catch {
    // It is only a cache: if it is missing or damaged, the server is asked.
    return undefined;
  }
}

export async function saveList({ listFile, key }: Launch, list: SavedList): Promise<void> {
  const draft = `${listFile}.${randomUUID()}`;
  await mkdir(dirname(listFile), { recursive: true, mode: 0o700 });
  await writeFile(draft, JSON.stringify({ key, ...savedList.parse(list) }), { mode: 0o600 });
  await rename(draft, listFile);
}
