import {
  chmodSync,
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { StorageError, UsageError } from "../errors.ts";
import type { Home } from "../home.ts";
import { explainFailure } from "./failures.ts";

/** Not .env: a backup travels, and keys should not. */
const PROFILE_FILES = ["config.yaml", "SOUL.md", "USER.md", "MEMORY.md"];

export interface Contents {
  profiles: string[];
  sessions: number;
  traces: number;
}

function using<T>(file: string, options: Sqlite.Options, work: (db: Sqlite.Database) => T): T {
  const db = new Sqlite(file, { ...options, fileMustExist: true, timeout: 15_000 });
  try {
    return work(db);
  } catch (error) {
    throw explainFailure(error, file);
  } finally {
    db.close();
  }
}

function assertSound(db: Sqlite.Database): void {
  const verdict = db.pragma("quick_check(1)", { simple: true });
  if (verdict !== "ok") throw new Sqlite.SqliteError(String(verdict), "SQLITE_CORRUPT");
}

/** Reads every page. @throws StorageError */
export function checkDatabase(file: string): void {
  using(file, { readonly: true }, assertSound);
}

function contentsOf(db: Sqlite.Database, profiles: string[]): Contents {
  const count = (rows: string): number => db.prepare(`select count(*) from ${rows}`).pluck().get() as number;
  return { profiles, sessions: count("sessions where kind = 'chat'"), traces: count("traces") };
}

/** `file` appears whole or not at all. */
function building<T>(file: string, build: (draft: string) => T): T {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    const built = build(draft);
    renameSync(draft, file);
    return built;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A copy of the database as of one moment, which holds no writer up, with the profiles' files in one more table. */
export function backUp(home: Home, file: string): Contents {
  if (existsSync(file)) throw new UsageError(`${file} exists already. Name a new file.`);
  if (!existsSync(dirname(file))) throw new UsageError(`The folder ${dirname(file)} does not exist.`);
  const profiles = home.profileNames();
  return building(file, (draft) => {
    writeFileSync(draft, "", { mode: 0o600 });
    using(home.databaseFile, { readonly: true }, (db) => db.prepare("vacuum into ?").run(draft));
    return using(draft, {}, (db) => {
      db.exec("begin; create table backup_files (folder text not null, name text not null, content blob)");
      const insert = db.prepare("insert into backup_files values (?, ?, ?)");
      for (const profile of profiles) {
        for (const name of PROFILE_FILES) {
          const path = join(home.profileFolder(profile), name);
          insert.run(profile, name, existsSync(path) ? readFileSync(path) : null);
        }
      }
      db.exec("commit");
      assertSound(db);
      return contentsOf(db, profiles);
    });
  });
}

type SavedFile = { folder: string; name: string; content: Buffer | null };

function filesIn(backup: string): SavedFile[] {
  if (!existsSync(backup)) throw new UsageError(`There is no file ${backup}.`);
  try {
    return using(backup, { readonly: true }, (db) => {
      assertSound(db);
      return db.prepare("select * from backup_files").all() as SavedFile[];
    });
  } catch (error) {
    if (!(error instanceof StorageError || error instanceof Sqlite.SqliteError)) throw error;
    throw new UsageError(`${backup} is damaged, or was not made by \`athar backup\`.`);
  }
}

/** Overwrites nothing. `kept` are the profile files that were there already and differ from the backup's. */
export function restore(home: Home, backup: string): Contents & { kept: string[] } {
  const files = filesIn(backup).filter(({ name }) => PROFILE_FILES.includes(name));
  // A journal left from the old database would be replayed into the new one.
  if (["", "-wal", "-shm"].some((suffix) => existsSync(home.databaseFile + suffix))) {
    throw new UsageError(
      `This home has a database. Stop Athar, move ${home.databaseFile}* away, and restore again.`,
    );
  }
  const kept: string[] = [];
  for (const { folder, name, content } of files) {
    home.createProfile(folder);
    const path = join(home.profileFolder(folder), name);
    if (content && !existsSync(path)) writeFileSync(path, content, { mode: 0o600 });
    else if (content && !content.equals(readFileSync(path))) kept.push(path);
  }
  return building(home.databaseFile, (draft) => {
    copyFileSync(backup, draft);
    chmodSync(draft, 0o600);
    return using(draft, {}, (db) => {
      db.exec("drop table backup_files");
      return { ...contentsOf(db, [...new Set(files.map(({ folder }) => folder))]), kept };
    });
  });
}
