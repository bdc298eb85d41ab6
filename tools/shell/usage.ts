import { KNOWN_COMMANDS, type KnownCommand } from "./known-commands.ts";
import type { Argument } from "./words.ts";

/** A known command used in a known way. */
export interface Usage {
  /** The command and its subcommand, such as `git status` or `npm run build`. */
  name: string;
  known: KnownCommand;
  options: string[];
  values: Argument[];
  operands: Argument[];
  /** How many operands came before `--`, if there was one. */
  beforeDashes?: number;
}

export function recognise(words: Argument[]): Usage | undefined {
  // `bun run` also takes a file, and `make` a variable: neither is a script's name.
  const isName = (word?: Argument): boolean => word?.certainty === "fixed" && /^\w[\w:-]*$/.test(word.value);
  const nameOf = (length: number): string =>
    words
      .slice(0, length)
      .map(({ value }) => value)
      .join(" ");
  if (!isName(words[0])) return undefined;
  let length = words.length > 1 && KNOWN_COMMANDS.has(nameOf(2)) ? 2 : 1;
  const known = KNOWN_COMMANDS.get(nameOf(length));
  if (!known || (known.named && !isName(words[length++]))) return undefined;

  const sorted = sortArguments(words.slice(length), known);
  if (!sorted) return undefined;
  const { operands } = sorted;
  const fits =
    !(known.operands === "none" && operands.length > 0) &&
    operands.every(({ value }) => known.shape?.test(value) ?? true) &&
    (known.first?.test(operands[0]?.value ?? "") ?? true);
  return fits ? { name: nameOf(length), known, ...sorted } : undefined;
}

/** Undefined if there is an option that is not listed, or a word that the command might take for one. */
function sortArguments(words: Argument[], known: KnownCommand): Omit<Usage, "name" | "known"> | undefined {
  const valued = known.valued?.split(" ") ?? [];
  const whole = [...valued, ...(known.options?.split(" ") ?? [])];
  const sorted: Omit<Usage, "name" | "known"> = { options: [], values: [], operands: [] };
  let expects: "anything" | "value" | "operands" = "anything";

  for (const word of words) {
    const text = word.value;
    // A rule of dashes, as in `echo ---`, is an option to nothing.
    if (!text.startsWith("-") || /^(-\d+|-{3,})$/.test(text)) {
      if (expects === "value") {
        // A pattern can become several words, of which only the first is the value.
        if (word.pattern) return undefined;
        sorted.values.push(word);
        expects = "anything";
      } else if (text.startsWith("-") && expects === "anything") sorted.options.push(text);
      else sorted.operands.push(word);
    } else if (expects !== "anything") return undefined;
    else if (text === "--") {
      expects = "operands";
      sorted.beforeDashes = sorted.operands.length;
    } else {
      const name = text.startsWith("--") ? text.replace(/=.*/s, "") : text;
      const isFlags = /^-\w+$/.test(text) && [...text.slice(1)].every((flag) => known.flags?.includes(flag));
      const hasAttachedValue = /^-\w[\d,:]+$/.test(text) && valued.includes(text.slice(0, 2));
      if (!whole.includes(name) && !isFlags && !hasAttachedValue) return undefined;
      sorted.options.push(text);
      if (valued.includes(text)) expects = "value";
    }
  }
  return sorted;
}
