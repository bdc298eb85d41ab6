import type { Command } from "commander";
import { UsageError } from "../../store/errors.ts";
import type { ChatOptions } from "../chat/start.ts";
import { locate } from "../context.ts";

/** As the default command, the chat is handed every mistyped one. None may reach a model. */
async function refuse(word: string, program: Command): Promise<never> {
  const { closest, distance } = await import("fastest-levenshtein");
  if (word.startsWith("-")) throw new UsageError(`Unknown option "${word}". See: athar --help`);
  const nearest = closest(
    word,
    program.commands.map((command) => command.name()),
  );
  const isTypo = distance(word, nearest) <= Math.ceil(nearest.length / 3);
  const cure = isTypo
    ? `Did you mean "${nearest}"?`
    : 'To ask something, use: athar run "…". For the commands: athar --help';
  throw new UsageError(`Unknown command "${word}". ${cure}`);
}

export function register(program: Command): void {
  program
    .command("chat", { isDefault: true })
    .description("chat in this folder; the default")
    .option("--session <id>", "go on in this session")
    .option("-m, --model <provider/model>", "the model for this session")
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (options: ChatOptions, command: Command) => {
      if (command.args[0] !== undefined) await refuse(command.args[0], program);
      const { home, profileName } = locate(command);
      await (await import("../chat/start.ts")).startChat(home, profileName, options);
    });
}
