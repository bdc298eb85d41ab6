import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { Argument, type Command } from "commander";
import { age, counted, shortId, surfaceKinds } from "../../sessions/labels.ts";
import { overviewOf, overviewsOf, type SessionOverview, viewOfMessage } from "../../sessions/overview.ts";
import { attachSurface, detachSurface, findSession } from "../../sessions/surfaces.ts";
import { formatCost } from "../../store/cost.ts";
import { AtharError, UsageError } from "../../store/errors.ts";
import { SURFACE_KINDS, type Surface } from "../../store/surfaces.ts";
import { JSON_OPTION, positiveInteger } from "../arguments.ts";
import { confirmed } from "../confirm.ts";
import { withAthar, withStore } from "../context.ts";
import { joined, note, paint, printData, printList, type Styled, table, warn } from "../output.ts";

type Json = { json?: boolean };

function surfaceOf(kind: Surface["kind"], id: string): Surface {
  if (kind !== "cli") return { kind, id };
  return { kind, id: existsSync(id) ? realpathSync(id) : resolve(id) };
}

function describe(session: SessionOverview): Styled {
  const rows = Object.entries({
    Session: session.id,
    Title: session.title,
    Status: session.status === "idle" && session.ended_at ? "ended" : session.status,
    Begun: `${age(session.created_at)}, on ${session.origin}`,
    Parent: session.parent_id,
    Workspace: session.workspace,
    Model: session.model,
    Memory: session.audience === "owner" ? null : `off, since a ${session.audience} can read it`,
    Surfaces: session.surfaces.map(({ kind, id }) => `${kind} ${id}`).join(", "),
    Cost: formatCost(session.cost, "explained"),
  });
  return table(rows.flatMap(([name, value]) => (value ? [[paint("dim", name), value]] : [])));
}

function registerReading(sessions: Command): void {
  sessions
    .command("list", { isDefault: true })
    .description("list sessions, most recently used first")
    .option("--here", "only those of this folder")
    .option("--limit <n>", "how many", positiveInteger, 50)
    .option(...JSON_OPTION)
    .action((options: Json & { here?: boolean; limit: number }, command: Command) =>
      withStore(command, async ({ store }) => {
        const workspace = options.here ? realpathSync(".") : undefined;
        const found = await overviewsOf(
          store,
          await store.sessions.list({ limit: options.limit, workspace }),
        );
        const columns: Record<string, (session: SessionOverview) => string> = {
          ID: ({ id }) => shortId(id),
          USED: ({ updated_at }) => age(updated_at),
          COST: ({ cost }) => formatCost(cost, "short"),
          SURFACES: ({ surfaces }) => surfaceKinds(surfaces) || "-",
          TITLE: ({ title }) => title ?? "(empty)",
        };
        printList(options, found, columns, "No sessions yet. Start one with: athar");
      }),
    );

  sessions
    .command("show <id>")
    .description("show a session and its latest messages")
    .option("--limit <n>", "how many messages", positiveInteger, 50)
    .option(...JSON_OPTION)
    .action((id: string, options: Json & { limit: number }, command: Command) =>
      withStore(command, async ({ store }) => {
        const { oneLine } = await import("../../tools/visible.ts");
        const session = await store.sessions.resolve(id);
        const messages = (await store.messages.list(session.id, { last: options.limit })).map(viewOfMessage);
        const message_count = await store.messages.count(session.id);
        printData(options, { ...(await overviewOf(store, session)), message_count, messages }, (shown) => {
          const earlier = message_count - messages.length;
          const omitted = `${counted(earlier, "earlier message")} left out. For all: athar sessions export ${shortId(session.id)}`;
          const said = messages.flatMap(({ role, text, tool }) => {
            if (role === "tool" || role === "system")
              return [paint("dim", `${tool ?? role}: ${oneLine(text, 100)}`)];
            return text ? [joined([paint("bold", `${role}: `), text])] : [];
          });
          return joined([describe(shown), ...(earlier > 0 ? [paint("dim", omitted)] : []), ...said], "\n\n");
        });
      }),
    );

  sessions
    .command("current")
    .description("show the session that this folder points at, or else the last one used in it")
    .option(...JSON_OPTION)
    .action((options: Json, command: Command) =>
      withStore(command, async ({ store }) => {
        const here = surfaceOf("cli", ".");
        const session =
          (await findSession(store, here)) ??
          (await store.sessions.list({ limit: 1, workspace: here.id }))[0];
        if (!session) throw new AtharError("This folder has no session yet. Start one with: athar");
        printData(options, await overviewOf(store, session), describe);
      }),
    );

  sessions
    .command("recall <query...>")
    .description("search what was said in this folder's sessions")
    .option("--all", "search every session of the profile")
    .option(...JSON_OPTION)
    .action((words: string[], options: Json & { all?: boolean }, command: Command) =>
      withAthar(command, async ({ store, profile }) => {
        const { describeRecollection, recallAcrossProfile } = await import("../../sessions/recall/recall.ts");
        const workspace = options.all ? undefined : realpathSync(".");
        const found = await recallAcrossProfile({ store, profile, warn }, words.join(" "), workspace);
        printData(options, found, () => describeRecollection(found));
        if (workspace && found.matches.length === 0)
          note("Only this folder's sessions were searched. --all searches the rest.");
      }),
    );

  sessions
    .command("export <id>")
    .description("print a whole session as Markdown")
    .option(...JSON_OPTION)
    .action((id: string, options: Json, command: Command) =>
      withStore(command, async ({ store }) => {
        const { asMarkdown, exportSession } = await import("../../sessions/history.ts");
        printData(options, await exportSession(store, await store.sessions.resolve(id)), asMarkdown);
      }),
    );
}

function registerSurfaces(sessions: Command): void {
  const onSurface = (name: string): Command =>
    sessions
      .command(name)
      .addArgument(new Argument("<surface>").choices(SURFACE_KINDS))
      .argument("<id>", "the folder, or the chat's id as `sessions show` prints it")
      .option(...JSON_OPTION);

  onSurface("attach")
    .argument("<session>")
    .description("send a surface's future messages to a session")
    .action((kind: Surface["kind"], id: string, target: string, options: Json, command: Command) =>
      withStore(command, async ({ store }) => {
        if (kind === "cli" && !existsSync(id))
          throw new UsageError(`There is no folder ${id}. A cli surface is named by its folder.`);
        const session = await attachSurface(
          store,
          surfaceOf(kind, id),
          (await store.sessions.resolve(target)).id,
        );
        printData(options, await overviewOf(store, session), describe);
      }),
    );

  onSurface("detach")
    .description("give a surface a new session")
    .action((kind: Surface["kind"], id: string, options: Json, command: Command) =>
      withStore(command, async ({ store }) => {
        printData(
          options,
          await overviewOf(store, await detachSurface(store, surfaceOf(kind, id))),
          describe,
        );
      }),
    );

  sessions
    .command("handoff <id>")
    .description("print a code that attaches another surface to a session")
    .option(...JSON_OPTION)
    .action((id: string, options: Json, command: Command) =>
      withStore(command, async ({ store }) => {
        const { createHandoff } = await import("../../sessions/handoff.ts");
        const handoff = await createHandoff(store, (await store.sessions.resolve(id)).id);
        printData(options, handoff, ({ code }) => code);
        if (!options.json)
          note(`Send /attach ${handoff.code} from the other surface. It lasts ten minutes and works once.`);
      }),
    );
}

function registerChanging(sessions: Command): void {
  sessions
    .command("compact <id>")
    .description("summarise a session's older messages for the model, deleting none")
    .option("--topic <topic>", "what to keep in most detail")
    .option(...JSON_OPTION)
    .action((id: string, options: Json & { topic?: string }, command: Command) =>
      withAthar(command, async ({ store, profile }) => {
        const { compactInPlace, describeCompaction } = await import("../../sessions/compaction/by-hand.ts");
        const session = await store.sessions.resolve(id);
        printData(
          options,
          await compactInPlace(store, profile, session, { topic: options.topic }),
          describeCompaction,
        );
      }),
    );

  sessions
    .command("delete <id>")
    .description("delete a session, its traces and the memory that was learned from it")
    .option("-y, --yes", "do not ask, even at a terminal")
    .option(...JSON_OPTION)
    .action((prefix: string, options: Json & { yes?: boolean }, command: Command) =>
      withStore(command, async ({ store, home }) => {
        const { deleteSession } = await import("../../sessions/delete.ts");
        const { id, title } = await store.sessions.resolve(prefix);
        // A slip in a short prefix names another session.
        const question = `Delete "${title ?? shortId(id)}" for good, with its traces and what was learned from it?`;
        if (process.stdin.isTTY && !options.yes && !(await confirmed(question)))
          return note("Nothing was deleted.");
        printData(options, { id, forgotten: await deleteSession(store, home, id) }, ({ forgotten }) =>
          [`Deleted session ${shortId(id)}.`, ...forgotten.map((fact) => `Forgot: ${fact}`)].join("\n"),
        );
      }),
    );
}

export function register(program: Command): void {
  const sessions = program
    .command("sessions")
    .description("list, search, move, compact and delete conversations");
  registerReading(sessions);
  registerSurfaces(sessions);
  registerChanging(sessions);
}
