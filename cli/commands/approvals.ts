import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { age, shortId } from "../../sessions/labels.ts";
import type { GrantScope } from "../../store/calls.ts";
import { UsageError } from "../../store/errors.ts";
import { type Decision, describeDecision, describeRequest } from "../../tools/approvals.ts";
import { oneLine, revealed } from "../../tools/visible.ts";
import { approvalCard, howToDecide } from "../approval-card.ts";
import { JSON_OPTION } from "../arguments.ts";
import { withAthar, withStore } from "../context.ts";
import { joined, note, paint, print, printData, printList } from "../output.ts";

type Json = { json?: boolean };
const DECISIONS_SHOWN = 50;

function answer(command: Command, id: string, decision: Decision): Promise<void> {
  return withAthar(command, async (context) =>
    (await import("../one-shot.ts")).answer(context, id, decision, command.opts().json),
  );
}

function list(options: Json, command: Command): Promise<void> {
  return withStore(command, async ({ store }) => {
    const calls = await store.calls.waiting();
    if (options.json) return printData(options, calls.map(describeRequest), String);
    if (calls.length === 0) return note("Nothing waits for approval.");
    for (const [index, call] of calls.entries()) {
      const request = describeRequest(call);
      const { id, title, workspace } = await store.sessions.get(call.session_id);
      const source = [`Session ${shortId(id)}`, age(call.created_at), workspace, title]
        .filter(Boolean)
        .join(" · ");
      if (index > 0) print("");
      print(joined([paint("dim", revealed(source)), approvalCard(request, process.stdout)], "\n"));
      if (index === calls.length - 1) note(howToDecide(request, store.profile));
    }
  });
}

function history(options: Json, command: Command): Promise<void> {
  return withStore(command, async ({ store }) =>
    printList(
      options,
      (await store.calls.decided(DECISIONS_SHOWN)).map((call) => {
        const { id, session_id, tool, args, scope, reason, decided_by, decided_on, decided_at } = call;
        const decision = describeDecision(call);
        return {
          id,
          session_id,
          tool,
          args,
          decision,
          scope,
          reason,
          decided_by,
          decided_on,
          decided_at: new Date(decided_at ?? 0).toISOString(),
        };
      }),
      {
        ID: ({ id }) => shortId(id),
        WHEN: ({ decided_at }) => age(decided_at),
        DECISION: ({ decision, scope }) => `${decision}${scope ? ` (${scope})` : ""}`,
        CALL: ({ tool, args }) => revealed(oneLine(`${tool} ${JSON.stringify(args)}`, 70)),
      },
      "No decision has been made yet.",
    ),
  );
}

function grants(options: Json, command: Command): Promise<void> {
  return withStore(command, async ({ store }) =>
    printList(
      options,
      (await store.grants.list()).map((grant) => ({
        ...grant,
        scope: grant.session_id ? "session" : "always",
        created_at: new Date(grant.created_at).toISOString(),
      })),
      {
        ID: ({ id }) => shortId(id),
        SCOPE: ({ session_id }) => (session_id ? `session ${shortId(session_id)}` : "always"),
        WORKSPACE: ({ workspace }) => workspace || "none",
        ALLOWS: ({ description }) => revealed(description),
      },
      "There are no grants. Approve with --scope session or --scope always to make one.",
    ),
  );
}

function trust(
  given: string,
  options: Json & { revoke?: boolean; list?: boolean },
  command: Command,
): Promise<void> {
  return withStore(command, async ({ store }) => {
    if (options.list) {
      const folders = (await store.trust.list()).map((id) => ({ id }));
      return printList(options, folders, { FOLDER: ({ id }) => id }, "No folder is trusted.");
    }
    const folder = existsSync(given) ? realpathSync(given) : resolve(given);
    if (!options.revoke && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw new UsageError(`${folder} is not a folder.`);
    await (options.revoke ? store.trust.remove(folder) : store.trust.add(folder));
    const covering = await store.trust.covering(folder);
    if (options.revoke && covering)
      throw new UsageError(`${folder} is still trusted as part of ${covering}. Revoke that instead.`);
    printData(options, { folder, trusted: !options.revoke }, ({ trusted }) =>
      trusted
        ? `Athar may now write files in ${folder}, and in every folder below it, without asking. Commands still ask.`
        : `Athar asks before writing in ${folder}.`,
    );
  });
}

export function register(program: Command): void {
  const approvals = program.command("approvals").description("decide on calls that wait, and manage grants");
  approvals
    .command("list", { isDefault: true })
    .description("show the calls that wait")
    .option(...JSON_OPTION)
    .action(list);
  approvals
    .command("approve <id>")
    .description("run a call and go on with its turn")
    .addOption(
      new Option("--scope <scope>", "what else this covers")
        .choices(["once", "session", "always"])
        .default("once"),
    )
    .option(...JSON_OPTION)
    .action((id: string, { scope }: { scope: GrantScope }, command: Command) =>
      answer(command, id, { type: "approve", scope }),
    );
  approvals
    .command("deny <id>")
    .description("refuse a call and go on with its turn")
    .option("--reason <text>", "what the model is told")
    .option(...JSON_OPTION)
    .action((id: string, { reason }: { reason?: string }, command: Command) =>
      answer(command, id, { type: "reject", message: reason }),
    );
  approvals
    .command("history")
    .description("show who decided what, where and when")
    .option(...JSON_OPTION)
    .action(history);
  approvals
    .command("grants")
    .description("list what runs without asking")
    .option(...JSON_OPTION)
    .action(grants);
  approvals
    .command("revoke <id>")
    .description("end a grant")
    .option(...JSON_OPTION)
    .action((id: string, options: Json, command: Command) =>
      withStore(command, async ({ store }) =>
        printData(
          options,
          await store.grants.revoke(id),
          ({ description }) => `Revoked: ${revealed(description)}`,
        ),
      ),
    );

  program
    .command("trust")
    .description("let Athar write files in a folder without asking")
    .argument("[dir]", "the folder", ".")
    .option("--revoke", "ask again")
    .option("--list", "list the trusted folders")
    .option(...JSON_OPTION)
    .action(trust);
}
