import { type Command, Option } from "commander";
import { JSON_OPTION } from "../arguments.ts";
import { withAthar } from "../context.ts";
import type { RunOptions } from "../one-shot.ts";

export function register(program: Command): void {
  program
    .command("run")
    .description("ask one thing in this folder; piped input is appended as data")
    .argument("<prompt...>", "what you want done; it cannot be piped, since piped text is only data")
    .option("--session <id>", "go on in this session")
    .addOption(new Option("-c, --continue", "go on in this folder's latest session").conflicts("session"))
    .option("-m, --model <provider/model>", "the model for this session")
    .option(...JSON_OPTION)
    .action((words: string[], options: RunOptions, command: Command) =>
      withAthar(command, async (context) =>
        (await import("../one-shot.ts")).ask(context, words.join(" "), options),
      ),
    );

  program
    .command("resume")
    .description("go on with a turn that crashed, failed or met a limit")
    .argument("[session]", "default: this folder's latest")
    .option(...JSON_OPTION)
    .action((id: string | undefined, options: { json?: boolean }, command: Command) =>
      withAthar(command, async (context) =>
        (await import("../one-shot.ts")).resume(context, id, options.json),
      ),
    );
}
