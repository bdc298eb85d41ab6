import type { Command } from "commander";
import { shortId } from "../../sessions/labels.ts";
import type { Cron } from "../../store/crons.ts";
import { UsageError } from "../../store/errors.ts";
import { JSON_OPTION } from "../arguments.ts";
import { withStore } from "../context.ts";
import { note, printData, printList } from "../output.ts";

interface Options {
  json?: boolean;
  timezone?: string;
  to?: string;
}

interface Listed
  extends Pick<Cron, "id" | "schedule" | "timezone" | "assistant_id" | "last_run_id" | "last_error"> {
  prompt: string | null;
  to: string | null;
  next_at: string | null;
}

function listed({
  id,
  schedule,
  timezone,
  task,
  assistant_id,
  next_at,
  last_run_id,
  last_error,
}: Cron): Listed {
  const { prompt = null, reply_to: to = null } = "prompt" in task ? task : {};
  const next = next_at === null ? null : new Date(next_at).toISOString();
  return { id, schedule, timezone, prompt, to, assistant_id, next_at: next, last_run_id, last_error };
}

function nextTime({ next_at, timezone }: Listed): string {
  if (!next_at) return "never";
  const time = new Date(next_at).toLocaleString("en-GB", {
    timeZone: timezone,
    dateStyle: "medium",
    timeStyle: "short",
  });
  return `${time} ${timezone}`;
}

function add(schedule: string, prompt: string, options: Options, command: Command): Promise<void> {
  return withStore(command, async ({ home, store }) => {
    const { Profiles } = await import("../../store/profile.ts");
    const { addressOf, chatNamed, nameOf, visitorIn } = await import("../../channels/chats.ts");
    const { relayStatus } = await import("../../channels/status.ts");
    const { schedulePrompt } = await import("../../runs/schedules/crons.ts");
    if (!prompt.trim()) throw new UsageError("The prompt is empty. Say what the agent should do each time.");
    const profile = new Profiles(home).get(store.profile);
    const chat = options.to === undefined ? undefined : chatNamed(profile, options.to);
    const timezone = options.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
    // The session is as open as the chat that will read it, which decides its memory and recall.
    const reader = chat && visitorIn(profile, chat, addressOf(chat).chat !== undefined);
    const task = {
      prompt,
      reply_to: chat && nameOf(chat),
      audience: reader?.audience,
    };
    const cron = listed(await schedulePrompt(store, { schedule, timezone, ...task }));
    printData(options, cron, () => `Added ${shortId(cron.id)}. It first runs on ${nextTime(cron)}.`);
    if (!chat) note("Its answers go to no chat. Read them with `athar sessions list`, or give --to.");
    if (!(await relayStatus(store, profile)).gateway) {
      note("Schedules need the gateway, which is not running. Start it with: athar gateway install");
    }
  });
}

export function register(program: Command): void {
  const cron = program.command("cron").description("run prompts on a schedule");

  cron
    .command("list", { isDefault: true })
    .description("list the schedules")
    .option(...JSON_OPTION)
    .action((options: Options, command: Command) =>
      withStore(command, async ({ store }) => {
        const columns: Record<string, (cron: Listed) => string> = {
          ID: ({ id }) => shortId(id),
          SCHEDULE: ({ schedule }) => schedule,
          NEXT: nextTime,
          TO: ({ to }) => to ?? "",
          TASK: ({ prompt, assistant_id, last_error }) =>
            (prompt ?? `assistant ${assistant_id}`) + (last_error ? ` (last time: ${last_error})` : ""),
        };
        printList(
          options,
          (await store.crons.list()).map(listed),
          columns,
          "No schedules. Add one with: athar cron add",
        );
      }),
    );

  cron
    .command("add")
    .description("run a prompt in a fresh session on a schedule")
    .argument("<schedule>", 'a cron expression in quotes, such as "0 9 * * 1-5"')
    .argument("<prompt>", "what to ask each time, in quotes")
    .option("--timezone <name>", "such as Africa/Cairo (default: this machine's)")
    .option("--to <chat>", "where the answer goes: telegram for that channel's owner, or telegram:ID")
    .option(...JSON_OPTION)
    .action(add);

  cron
    .command("remove")
    .description("remove a schedule")
    .argument("<id>")
    .option(...JSON_OPTION)
    .action((prefix: string, options: Options, command: Command) =>
      withStore(command, async ({ store }) => {
        const { id } = await store.crons.resolve(prefix);
        await store.crons.delete({ id });
        printData(options, { id }, () => `Removed ${shortId(id)}.`);
      }),
    );
}
