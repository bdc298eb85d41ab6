import { emitKeypressEvents, type Key } from "node:readline";
import { chordOf } from "./editor.ts";

/** `text` is what the key types, if anything. A paste is one stroke, so that its line breaks send nothing. */
export interface Stroke {
  chord: string;
  text?: string;
}

/** Takes over the keyboard. Returns the function that gives it back. */
export function captureKeyboard(onStroke: (stroke: Stroke) => void): () => void {
  const { stdin, stdout } = process;
  let pasted: string[] | undefined;
  const onKey = (text: string | undefined, key: Key): void => {
    if (key.name === "paste-start") pasted = [];
    else if (key.name === "paste-end") {
      onStroke({ chord: "paste", text: pasted?.join("") });
      pasted = undefined;
    } else if (pasted) pasted.push(text ?? "");
    else onStroke({ chord: chordOf(key), text: text && !/\p{Cc}/u.test(text) ? text : undefined });
  };
  const release = (): void => {
    process.off("exit", release);
    stdout.write("\x1b[?2004l");
    stdin.off("keypress", onKey).setRawMode(false).pause();
  };
  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on("keypress", onKey).resume();
  stdout.write("\x1b[?2004h");
  process.once("exit", release);
  return release;
}
