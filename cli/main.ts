import { CommanderError } from "commander";
import { AtharError, UsageError } from "../store/errors.ts";
import { takeOverLangSmith } from "../traces/export/destinations.ts";
import { EXIT } from "./exit-codes.ts";
import { warn } from "./output.ts";
import { createProgram } from "./program.ts";

function exitCodeFor(error: unknown): number {
  // Commander has already printed its help or its complaint.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (error instanceof AtharError) {
    warn(error.message);
    return error instanceof UsageError ? EXIT.usage : EXIT.failed;
  }
  const isSystemError = error instanceof Error && "syscall" in error;
  if (isSystemError) warn(error.message);
  else console.error("Athar met a fault of its own. Please report it with this text:\n", error);
  return EXIT.failed;
}

// `athar sessions list | head` closes the pipe early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

async function main(): Promise<void> {
  // Set for the agent's commands, so that not even a script can approve on its behalf.
  if (process.env.ATHAR_AGENT) throw new UsageError("Athar cannot be run from its own shell tool.");
  takeOverLangSmith();
  await createProgram().parseAsync();
}

main().catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});
