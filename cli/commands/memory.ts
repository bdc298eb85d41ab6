import { type Command, Option } from "commander";
import { type FinalizationView, viewOfFinalization } from "../../sessions/finalization/view.ts";
import { age, counted, shortId } from "../../sessions/labels.ts";
import type { MemoryLine } from "../../sessions/memory/status.ts";
import { AtharError } from "../../store/errors.ts";
import { FINALIZATION_STATUSES, type FinalizationStatus } from "../../store/finalizations.ts";
import { JSON_OPTION, positiveInteger } from "../arguments.ts";
import { withAthar, withStore } from "../context.ts";
import { joined, note, paint, printData, printList, table } from "../output.ts";

type Json = { json?: boolean };

const JOB_COLUMNS: Record<string, (job: FinalizationView) => string> = {
  ID: ({ id }) => shortId(id),
  SESSION: ({ session_id }) => shortId(session_id),
  QUEUED: ({ created_at }) => age(created_at),
  STATUS: ({ status }) => status,
  TRIES: ({ attempts }) => String(attempts),
  RESULT: ({ status, learned, error }) =>
    error ?? (status === "done" ? `${counted(learned, "fact")} learned` : ""),
};

function registerFinalization(finalization: Command): void {
  finalization
    .command("list")
    .description("list jobs, newest first")
    .addOption(new Option("--status <status>", "only jobs with this status").choices(FINALIZATION_STATUSES))
    .option("--limit <n>", "how many", positiveInteger, 50)
    .option(...JSON_OPTION)
    .action((options: Json & { status?: FinalizationStatus; limit: number }, command: Command) =>
      withStore(command, async ({ store }) => {
        printList(
          options,
          (await store.finalizations.list(options)).map(viewOfFinalization),
          JOB_COLUMNS,
          "No jobs.",
        );
      }),
    );

  finalization
    .command("run")
    .description("work the jobs that are due, now")
    .option(...JSON_OPTION)
    .action((options: Json, command: Command) =>
      withAthar(command, async ({ store, profile }) => {
        const { workFinalizations } = await import("../../sessions/finalization/work.ts");
        const { hasModel } = await import("../../models/route.ts");
        const worked = await workFinalizations(store, profile, new AbortController().signal);
        printList(options, worked.map(viewOfFinalization), JOB_COLUMNS, "No job was worked.");
        const { pending } = await store.finalizations.counts();
        const cure = hasModel({ profile }, "auxiliary")
          ? "to be tried again. To do that now: athar memory finalization retry"
          : "for a model. Add one with: athar setup";
        if (pending > 0) note(`${counted(pending, "job")} waiting ${cure}`);
        if (worked.some(({ status }) => status !== "done")) process.exitCode = 1;
      }),
    );

  finalization
    .command("retry [id]")
    .description("make a job that failed due again, or all of them")
    .option(...JSON_OPTION)
    .action((prefix: string | undefined, options: Json, command: Command) =>
      withStore(command, async ({ store }) => {
        const job = prefix === undefined ? undefined : await store.finalizations.resolve(prefix);
        const retried = await store.finalizations.retry(job?.id);
        printData(options, { retried }, () => `${counted(retried, "job")} queued again.`);
      }),
    );

  finalization
    .command("prune")
    .description("delete the records of jobs that are done")
    .option("--failed", "and of those that failed")
    .option(...JSON_OPTION)
    .action((options: Json & { failed?: boolean }, command: Command) =>
      withStore(command, async ({ store }) => {
        const pruned = await store.finalizations.prune(options);
        printData(options, { pruned }, () => `${counted(pruned, "job")} pruned.`);
      }),
    );
}

export function register(program: Command): void {
  const memory = program.command("memory").description("show and edit what this profile remembers");

  memory
    .command("status", { isDefault: true })
    .description("show how full the memory files are, and the finalization queue")
    .option(...JSON_OPTION)
    .action((options: Json, command: Command) =>
      withStore(command, async ({ store, home }) => {
        const { memoryStatus } = await import("../../sessions/memory/status.ts");
        printData(
          options,
          await memoryStatus(store, home.profileFolder(store.profile)),
          ({ files, finalizations }) => {
            const sizes = files.map(({ name, path, characters, budget }) => [
              name,
              `${characters} of ${budget} characters${characters > budget ? " (the rest is not read)" : ""}`,
              paint("dim", path),
            ]);
            const queue = Object.entries(finalizations).map(([status, count]) => `${count} ${status}`);
            return joined([table(sizes), `Finalization: ${queue.join(", ")}`], "\n\n");
          },
        );
      }),
    );

  memory
    .command("show")
    .description("list what is remembered, and where each line came from")
    .option(...JSON_OPTION)
    .action((options: Json, command: Command) =>
      withStore(command, async ({ store, home }) => {
        const { memoryLines } = await import("../../sessions/memory/status.ts");
        const columns: Record<string, (line: MemoryLine) => string> = {
          FILE: ({ file }) => file,
          FROM: ({ source }) => (source ? `${shortId(source.session_id)}, ${age(source.said_at)}` : "you"),
          TEXT: ({ text }) => text,
        };
        printList(
          options,
          await memoryLines(store, home.profileFolder(store.profile)),
          columns,
          "Nothing is remembered yet.",
        );
      }),
    );

  memory
    .command("forget <text...>")
    .description("remove the line that holds this text")
    .option("--all", "remove every line that holds it")
    .option(...JSON_OPTION)
    .action((words: string[], options: Json & { all?: boolean }, command: Command) =>
      withStore(command, async ({ store, home }) => {
        const { forget } = await import("../../sessions/memory/forget.ts");
        const forgotten = await forget(
          store,
          home.profileFolder(store.profile),
          words.join(" "),
          options.all ?? false,
        );
        if (forgotten.length === 0)
          throw new AtharError("No line holds that text. See them with: athar memory show");
        printData(options, { forgotten }, () => forgotten.map((line) => `Forgot: ${line}`).join("\n"));
      }),
    );

  registerFinalization(
    memory.command("finalization").description("manage the queue of ended sessions to learn from"),
  );
}
