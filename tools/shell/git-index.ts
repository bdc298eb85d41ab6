import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFolder } from "./reach.ts";

// Read here and not by `git ls-files`, since a repository's config can make git run a program before any approval.

/** The offsets within an entry of a SHA-1 index, from gitformat-index(5). */
const ENTRY = { modified: 8, size: 36, flags: 60, name: 62 };
const HEADER_BYTES = 12;
const EXTENDED = 0x4000;
const NAME_LENGTH = 0xfff;

export interface TrackedFile {
  /** From the repository's root. */
  name: string;
  /** As they were when it was staged. */
  size: number;
  modifiedSeconds: number;
}

/** The nearest folder, from this one up, that has a `.git`. */
export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** Undefined if the index is damaged, split or of another format. */
export function trackedFiles(root: string): TrackedFile[] | undefined {
  try {
    const marker = join(root, ".git");
    // In a worktree or submodule it is a file that says where the folder is.
    const folder = isFolder(marker) ? marker : readFileSync(marker, "utf8").replace("gitdir:", "").trim();
    const index = resolve(root, folder, "index");
    return existsSync(index) ? entriesOf(readFileSync(index)) : [];
  } catch {
    return undefined;
  }
}

function entriesOf(index: Buffer): TrackedFile[] | undefined {
  const isCompressed = index.readUInt32BE(4) === 4;
  const files: TrackedFile[] = [];
  let [at, name] = [HEADER_BYTES, ""];
  while (files.length < index.readUInt32BE(8)) {
    const flags = index.readUInt16BE(at + ENTRY.flags);
    let start = at + ENTRY.name + (flags & EXTENDED ? 2 : 0);
    // Version 4 says first how much to take off the end of the previous name.
    const kept = isCompressed ? name.slice(0, name.length - index.readUInt8(start++)) : "";
    const end = index.indexOf(0, start);
    name = kept + index.toString("latin1", start, end);
    if (end < 0 || name.length !== (flags & NAME_LENGTH)) return undefined;
    files.push({
      name: Buffer.from(name, "latin1").toString(),
      size: index.readUInt32BE(at + ENTRY.size),
      modifiedSeconds: index.readUInt32BE(at + ENTRY.modified),
    });
    at = isCompressed ? end + 1 : at + Math.ceil((end + 1 - at) / 8) * 8;
  }
  return index.toString("latin1", at, at + 4) === "link" ? undefined : files;
}
