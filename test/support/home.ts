import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { Home } from "../../store/home.ts";
import { Profiles } from "../../store/profile.ts";
import { Store } from "../../store/store.ts";
import { createDatabase, dropDatabase } from "./cluster.ts";

/** A folder holding `files` (path to content), removed after the test. */
export function tempFolder(files: Record<string, string | Uint8Array> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "athar-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export interface HomeOptions {
  config?: object;
  dotenv?: Record<string, string>;
  env?: Record<string, string>;
}

export function writeProfile(home: Home, name: string, { config, dotenv }: HomeOptions) {
  home.createProfile(name);
  if (config) writeFileSync(join(home.profileFolder(name), "config.yaml"), stringify(config));
  if (dotenv) {
    const lines = Object.entries(dotenv).map(([key, value]) => `${key}=${value}\n`);
    writeFileSync(join(home.profileFolder(name), ".env"), lines.join(""));
  }
}

/** Options for a test of something that only SQLite has, such as its file. */
export const ON_SQLITE = { env: { ATHAR_DATABASE_URL: "" } };

/** In the postgres project, every home gets a database of its own there. */
function databaseEnvironment({ env }: HomeOptions) {
  const postgres = inject("postgres");
  if (!postgres || env?.ATHAR_DATABASE_URL !== undefined) return {};
  const url = createDatabase(postgres.url, postgres.template);
  onTestFinished(() => dropDatabase(url));
  return { ATHAR_DATABASE_URL: url };
}

/** A new home. Its `env` is the whole environment to give a child process. */
export function tempHome(options: HomeOptions = {}) {
  const { PATH, HOME } = process.env;
  const ATHAR_HOME = join(tempFolder(), "athar");
  const home = new Home({ PATH, HOME, ATHAR_HOME, ...databaseEnvironment(options), ...options.env });
  writeProfile(home, "default", options);
  return home;
}

export async function tempStore(options: HomeOptions = {}) {
  const home = tempHome(options);
  const database = await home.openDatabase();
  onTestFinished(() => database.close());
  return {
    home,
    database,
    store: new Store(database, "default"),
    profile: new Profiles(home).get("default"),
  };
}
