import { CommanderError } from "commander";
import { AtharError, UsageError } from "../store/errors.ts";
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

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = exitCodeFor(error);
  });
