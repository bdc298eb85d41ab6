import { isUtf8 } from "node:buffer";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { ConflictError, UsageError } from "../../store/errors.ts";

/** How many characters of each file reach the prompt. Athar adds nothing that would take a file past it. */
export const BUDGETS = { "SOUL.md": 8000, "USER.md": 4000, "MEMORY.md": 8000 } as const;
export type BriefingFileName = keyof typeof BUDGETS;

/** The files that Athar writes. SOUL.md is not one. */
export const MEMORY_FILES = ["USER.md", "MEMORY.md"] as const;
export type MemoryFileName = (typeof MEMORY_FILES)[number];

const REWRITE_ATTEMPTS = 5;

/** What a line says, whatever its bullet and ending. `trim` drops a byte-order mark too. */
function statementOf(line: string): string {
  return line.trim().replace(/^[-*+]\s+/, "");
}

/**
 * A Markdown file that a person may have open. Athar only appends a line or removes one, always from the file
 * as it is on disk at that moment, so every other byte stays as they saved it.
 */
export class MemoryFile {
  readonly path: string;

  constructor(
    folder: string,
    readonly name: MemoryFileName,
  ) {
    this.path = join(folder, name);
  }

  /** Its lines, less blanks and headings. */
  statements(): string[] {
    return this.read()
      .split("\n")
      .map(statementOf)
      .filter((statement) => statement && !/^#+ /.test(statement));
  }

  /** Characters left in its budget. */
  room(): number {
    return BUDGETS[this.name] - this.read().replaceAll("\r\n", "\n").trim().length;
  }

  append(statement: string): void {
    const text = this.read();
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const opening = text.trim() && !text.endsWith("\n") ? newline : "";
    appendFileSync(this.path, `${opening}- ${statement}${newline}`, { mode: 0o600, flush: true });
  }

  remove(statements: ReadonlySet<string | null>): void {
    for (let attempt = 0; attempt < REWRITE_ATTEMPTS; attempt++) {
      const before = this.read();
      const after = before.replace(/[^\n\ufeff][^\n]*\n?/g, (line) =>
        statements.has(statementOf(line)) ? "" : line,
      );
      if (after === before || this.replace(before, after)) return;
    }
    throw new ConflictError(`${this.path} keeps changing. Try again when nothing else is writing it.`);
  }

  /** Whole or not at all, and not if someone saved the file while the new copy was being written. */
  private replace(before: string, after: string): boolean {
    const target = realpathSync(this.path);
    const draft = `${target}.${process.pid}.tmp`;
    try {
      writeFileSync(draft, after, { mode: statSync(target).mode, flush: true });
      if (this.read() !== before) return false;
      renameSync(draft, target);
      return true;
    } finally {
      rmSync(draft, { force: true });
    }
  }

  private read(): string {
    if (!existsSync(this.path)) return "";
    const bytes = readFileSync(this.path);
    if (!isUtf8(bytes) || bytes.includes(0))
      throw new UsageError(`${this.path} is not UTF-8 text. Save it again as UTF-8.`);
    return bytes.toString();
  }
}

export function memoryFiles(folder: string): MemoryFile[] {
  return MEMORY_FILES.map((name) => new MemoryFile(folder, name));
}
