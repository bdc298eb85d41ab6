import type { Attachment } from "../nodes/marks.ts";
import { MOST_MESSAGE_CHARACTERS } from "../runs/turns.ts";
import { UsageError } from "../store/errors.ts";
import { note } from "./output.ts";

const HINT_AFTER_MS = 3000;

export async function readPipedInput(): Promise<Attachment[]> {
  if (process.stdin.isTTY) return [];
  const hint = setTimeout(
    () => note("Waiting for piped input to end. If there is none, add: < /dev/null"),
    HINT_AFTER_MS,
  );
  const decoder = new TextDecoder();
  let text = "";
  try {
    for await (const bytes of process.stdin) {
      text += decoder.decode(bytes, { stream: true });
      if (text.length > MOST_MESSAGE_CHARACTERS) {
        throw new UsageError(
          `The piped input is over ${MOST_MESSAGE_CHARACTERS} characters. Save it in this folder and ask about the file.`,
        );
      }
    }
  } finally {
    clearTimeout(hint);
  }
  text += decoder.decode();
  if (text.includes("\0"))
    throw new UsageError(
      "The piped input is not UTF-8 text. Convert it, or save it in this folder and ask about the file.",
    );
  // Not refused: a log or a diff often holds a few such bytes, and is of use without them.
  if (text.includes("\ufffd"))
    note("The piped input is not all UTF-8, so the model sees \ufffd in place of some letters.");
  return text.trim() ? [{ name: "piped input", text: text.replaceAll("\r\n", "\n") }] : [];
}
