import type { Word, WordPart } from "unbash";

/** Stands in a pattern for `*`, `?` or `[…]`. A line cannot hold this character. */
export const WILDCARD = "\0";

/** One word of a line, as far as it is known before the line runs. */
export interface Argument {
  /** Without quotes. Of a word that is not fixed, a best guess that only the floor may use. */
  value: string;
  /** Set if bash will match the word against file names. */
  pattern?: string;
  /** `output`: fixed but for a quoted `$(…)`, whose commands are read in their own right. */
  certainty: "fixed" | "output" | "unknown";
}

/** Variables whose values are known, HOME among them. */
export type Variables = Readonly<Record<string, string>> & { HOME: string };

const SIMPLE_GLOB = /^([*?]|\[[!^]?[\w.-]+\])$/;

export function readWord(word: Word, variables: Variables): Argument {
  let value = "";
  let pattern = "";
  let unquoted = "";
  let certainty: Argument["certainty"] = "fixed";

  const add = (text: string, asPattern = text): void => {
    value += text;
    pattern += asPattern;
  };
  const read = (part: WordPart, quoted: boolean): void => {
    if (part.type === "Literal" || part.type === "SingleQuoted") {
      add(part.value);
      if (part.type === "Literal" && !quoted) unquoted += part.text.replace(/\\./gs, "");
    } else if (part.type === "DoubleQuoted") {
      for (const child of part.parts) read(child, true);
    } else if (part.type === "Glob") {
      add(part.value, WILDCARD);
      if (!SIMPLE_GLOB.test(part.text)) certainty = "unknown";
    } else {
      const variable = /^\$\{?(\w+)(:[-?].*)?\}?$/.exec(part.text)?.[1] ?? "";
      add(
        Object.hasOwn(variables, variable)
          ? `${variables[variable]}`
          : "value" in part
            ? part.value
            : part.text,
      );
      const isOutput = quoted && part.type === "CommandExpansion" && part.text.startsWith("$(");
      certainty = isOutput && certainty !== "unknown" ? "output" : "unknown";
    }
  };
  for (const part of word.parts ?? [{ ...word, type: "Literal", text: word.text, value: word.value }]) {
    read(part, false);
  }

  if (mayExpand(unquoted) || (certainty !== "fixed" && pattern.includes(WILDCARD))) certainty = "unknown";
  if (/^~(\/|$)/.test(word.text)) {
    value = variables.HOME + value.slice(1);
    pattern = variables.HOME + pattern.slice(1);
  } else if (unquoted.startsWith("~") || /[=:]~/.test(unquoted)) {
    certainty = "unknown";
  }
  return { value, certainty, pattern: pattern.includes(WILDCARD) ? pattern : undefined };
}

/** Text that the parser took for plain and bash might not. Where they could differ, the line asks. */
function mayExpand(text: string): boolean {
  const after = (opening: string): string =>
    text.includes(opening) ? text.slice(text.indexOf(opening)) : "";
  return /[*?`]|\$./.test(text) || after("[").includes("]") || /,|\.\./.test(after("{"));
}
