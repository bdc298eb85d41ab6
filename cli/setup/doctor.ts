import { statSync } from "node:fs";
import { join } from "node:path";
import { relayStatus } from "../../channels/status.ts";
import { openTransport } from "../../channels/transports.ts";
import { OFFLINE, resolveRoute, routeName } from "../../models/route.ts";
import { workspaceFor } from "../../nodes/open-turn.ts";
import { counted } from "../../sessions/labels.ts";
import { readBriefingFile } from "../../sessions/memory/briefing.ts";
import { type BriefingFileName, BUDGETS } from "../../sessions/memory/file.ts";
import type { ChannelConfig } from "../../store/config/channels.ts";
import type { Database } from "../../store/database.ts";
import { messageOf } from "../../store/errors.ts";
import type { Home } from "../../store/home.ts";
import { type Profile, Profiles } from "../../store/profile.ts";
import type { Session } from "../../store/sessions.ts";
import { checkDatabase } from "../../store/sqlite/backup.ts";
import { Store } from "../../store/store.ts";
import { McpServers } from "../../tools/mcp/servers.ts";
import { ENGINES } from "../../tools/web/engines.ts";
import { redactorFor } from "../../traces/redact.ts";
import { checkSafely, describeCheck } from "./choice.ts";

export interface Finding {
  id: string;
  status: "ok" | "warning" | "failed";
  message: string;
}

type Result = Omit<Finding, "id">;
/** A check that throws has failed, and its error says how to mend it. */
type Check = [id: string, run: () => Result | Promise<Result>];

const ok = (message: string): Result => ({ status: "ok", message });
const warning = (message: string): Result => ({ status: "warning", message });
const failed = (message: string): Result => ({ status: "failed", message });

function privacy(home: Home, profile: string): Result {
  const paths = [home.path, home.databaseFile, join(home.profileFolder(profile), ".env")];
  const isOpen = (path: string): boolean =>
    ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0;
  // Windows has no such modes.
  const open = process.platform === "win32" ? [] : paths.filter(isOpen);
  if (open.length === 0) return ok(`${home.path} is yours alone.`);
  return warning(
    `Others may read your files. Run: chmod go-rwx ${open.map((path) => `'${path}'`).join(" ")}`,
  );
}

function modelChecks(profile: Profile, store: Store | undefined): Check[] {
  const roles = (["executor", "planner", "verifier", "auxiliary"] as const).map((role) =>
    routeName({ profile }, role),
  );
  return [...new Set([...roles, ...profile.config.fallbacks])].map((name) => [
    `model ${name}`,
    async () => {
      if (name === OFFLINE)
        return warning("No model is set, so answers only quote files. Add one with: athar setup");
      const { baseUrl } = resolveRoute(profile, name);
      if (!store) return ok(`Set up for ${baseUrl.origin}; not called.`);
      const { summary, warnings } = describeCheck(name, await checkSafely(store, profile, name));
      return warnings.length > 0 ? warning([summary, ...warnings].join("\n")) : ok(summary);
    },
  ]);
}

async function mcpServer(profile: Profile, name: string): Promise<Result> {
  const servers = new McpServers();
  const mcp = Object.fromEntries(Object.entries(profile.config.mcp).filter(([other]) => other === name));
  const problems: string[] = [];
  const tools = await servers.tools({ ...profile, config: { ...profile.config, mcp } }, (text) =>
    problems.push(text),
  );
  await servers.close();
  return problems[0] ? failed(problems[0]) : ok(`It lists ${counted(tools.length, "tool")}.`);
}

function toolChecks(profile: Profile, isLive: boolean): Check[] {
  const { web, gateway, mcp } = profile.config;
  const checks = Object.keys(isLive ? mcp : {}).map(
    (name): Check => [`mcp ${name}`, () => mcpServer(profile, name)],
  );
  if (web.search) {
    const { engine, api_key_env: variable = ENGINES[engine].keyVariable } = web.search;
    const hasKey = !variable || profile.secret(variable);
    checks.push([
      "search",
      () =>
        hasKey ? ok(`${engine} is set up; not called.`) : failed(`Set ${variable} in ${profile.folder}/.env`),
    ]);
  }
  const { workspace } = gateway;
  if (workspace) {
    // As a turn finds it: "~" is the user's home, and a relative path starts at the profile's folder.
    const isFolder = (): boolean =>
      statSync(String(workspaceFor({ origin: "http" } as Session, profile))).isDirectory();
    checks.push([
      "workspace",
      () => (isFolder() ? ok(workspace) : failed(`${workspace} is not a folder. Correct gateway.workspace.`)),
    ]);
  }
  return checks;
}

async function gatewayChecks(store: Store, profile: Profile): Promise<Check[]> {
  const { gateway, channels } = await relayStatus(store, profile);
  const isNeeded = channels.length > 0 || (await store.crons.count({ enabled: true })) > 0;
  const stopped = isNeeded
    ? warning("Not running, so channels and schedules wait. Start it with: athar gateway install")
    : ok("Not running; no channel or schedule needs it.");
  const jobs = await store.finalizations.counts();
  const memory = jobs.failed
    ? warning(
        `${counted(jobs.failed, "session")} could not be read into memory. See: athar memory finalization list`,
      )
    : ok(`${counted(jobs.pending, "session")} waiting to be read.`);
  return [
    ["memory", () => unreadMemory(profile.folder) ?? memory],
    ["gateway", () => (gateway ? ok(`Running as ${gateway}.`) : stopped)],
    ...channels.map(
      ({ id, state, problem, allowed }): Check => [
        id,
        async () => {
          await openTransport(id, profile.config.channels[id] as ChannelConfig, profile);
          if (problem) return failed(problem);
          return allowed > 0
            ? ok(`Set up, and ${state}.`)
            : warning(`Nobody may write. List senders under channels.${id}.allow.`);
        },
      ],
    ),
  ];
}

/** Goes on past each failure as far as it can. `isLive` makes one short, metered call to each model. */
export async function examine(home: Home, profileName: string, isLive: boolean): Promise<Finding[]> {
  const found: { profile?: Profile; database?: Database } = {};
  const run = (checks: Check[]): Promise<Finding[]> =>
    Promise.all(
      checks.map(async ([id, check]) => {
        const result = await Promise.resolve()
          .then(check)
          .catch((error: unknown) => failed(messageOf(error)));
        return {
          id,
          ...result,
          message: found.profile ? redactorFor(found.profile).text(result.message) : result.message,
        };
      }),
    );
  const readConfig = (): Result => {
    found.profile = new Profiles(home).get(profileName);
    return ok(`The profile "${profileName}" is valid.`);
  };
  const openDatabase = async (): Promise<Result> => {
    found.database = await home.openDatabase();
    if (found.database.dialect === "sqlite") checkDatabase(home.databaseFile);
    // Opening takes no lock, so it does not show whether another process holds one.
    await found.database.sql.transaction().execute(async () => {});
    return ok("Sound, and can be written.");
  };

  const basics = await run([
    ["config", readConfig],
    ["database", openDatabase],
    ["home", () => privacy(home, profileName)],
  ]);
  const { profile, database } = found;
  try {
    if (!profile) return basics;
    const isSound = basics.some(({ id, status }) => id === "database" && status === "ok");
    const store = database && isSound ? new Store(database, profileName) : undefined;
    const gateway = store ? await gatewayChecks(store, profile) : [];
    return [
      ...basics,
      ...(await run([
        ...modelChecks(profile, isLive ? store : undefined),
        ...toolChecks(profile, isLive),
        ...gateway,
      ])),
    ];
  } finally {
    await database?.close();
  }
}

/** @throws UsageError for a file that is not UTF-8. */
function unreadMemory(folder: string): Result | undefined {
  const names = Object.keys(BUDGETS) as BriefingFileName[];
  const [long] = names.filter((name) => readBriefingFile(folder, name).length > BUDGETS[name]);
  return long && warning(`Only the first ${BUDGETS[long]} characters of ${long} are read. Shorten it.`);
}
