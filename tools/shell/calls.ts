import { basename } from "node:path";
import type { Invocation, Line } from "./line.ts";

export const SHELL = /^((ba|da|z|k|c|tc|fi|a)?sh|pwsh|eval|source|\.)$/;
export const INTERPRETER = /^(python[\d.]*|node|deno|bun|tsx|perl|ruby|php|lua)$/;

/** Programs that start the one named after their options, with the letters of those that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    ...{ sudo: "ugphCDRTU", doas: "uC", env: "uC", exec: "a", nice: "n", ionice: "cn", time: "fo" },
    ...{ timeout: "sk", stdbuf: "ioe", xargs: "adEILnPs", watch: "n", npx: "pw", pnpx: "", bunx: "p" },
    ...{ command: "", builtin: "", nohup: "", setsid: "", busybox: "" },
  }),
);
const VALUED = /^--(user|group|unset|chdir|signal|kill-after|interval|package)$/;
const MAX_WRAPPERS = 12;

/** A program that a command starts, directly or through others. */
export interface Call {
  name: string;
  args: string[];
}

export function callsOf({ words }: Invocation): Call[] {
  return callsIn(
    words.map(({ value }) => value),
    0,
  );
}

function callsIn([program, ...args]: string[], depth: number): Call[] {
  if (program === undefined || depth > MAX_WRAPPERS) return [];
  const call = { name: basename(program).toLowerCase(), args };
  return [call, ...startedBy(call).flatMap((words) => callsIn(words, depth + 1))];
}

function startedBy({ name, args }: Call): string[][] {
  if (name === "find") {
    const starts = [...args.keys()].filter((at) => /^-(exec|ok)(dir)?$/.test(args[at] ?? ""));
    return starts.map((start, nth) => args.slice(start + 1, starts[nth + 1]));
  }
  if (/^(npm|pnpm|yarn|bun)$/.test(name) && /^(exec|x|dlx)$/.test(args[0] ?? "")) {
    return startedBy({ name: "npx", args: args.slice(1) });
  }
  const letters = WRAPPERS.get(name);
  if (letters === undefined || (name === "command" && /^-v$/i.test(args[0] ?? ""))) return [];
  const takesValue = (arg = ""): boolean =>
    VALUED.test(arg) || (/^-[a-z]{1,4}$/i.test(arg) && letters.includes(arg.slice(-1)));
  // Not an option, its value, a variable or a duration.
  const start = args.findIndex(
    (arg, at) => !/^-|^\w+=|^[\d.]+[smhd]?$/.test(arg) && !takesValue(args[at - 1]),
  );
  return start < 0 ? [] : [args.slice(start)];
}

/** Whether its input is a program. `python -m json.tool` and `bash report.sh` take theirs as data. */
export function runsInput({ name, args }: Call): boolean {
  if (!SHELL.test(name) && !INTERPRETER.test(name)) return false;
  const isOption = (arg: string, at: number): boolean =>
    arg.startsWith("-") || /^-\w*o$/.test(args[at - 1] ?? "");
  const program = args.find((arg, at) => /^-([a-z]*s)?$/.test(arg) || !isOption(arg, at));
  return program === undefined || program.startsWith("-") || program === "/dev/stdin";
}

/** The scripts that a line hands to another shell, as in `sh -c '…'`, `eval '…'` or `bash <<EOF`. */
export function scriptsIn({ commands, inputs }: Line): Line["inputs"] {
  return commands.flatMap((command) =>
    callsOf(command).flatMap((call) => {
      const text = scriptOf(call);
      if (text !== undefined) return [{ text, folders: command.folders }];
      return SHELL.test(call.name) && runsInput(call) ? inputs : [];
    }),
  );
}

function scriptOf({ name, args }: Call): string | undefined {
  if (name === "eval") return args.join(" ");
  if (name === "watch") return args.find((arg) => /\s/.test(arg));
  const flag = args.findIndex((arg) => /^(-[a-z]*c[a-z]*|--?command)$/i.test(arg));
  if (flag < 0 || !(SHELL.test(name) || name === "su")) return undefined;
  const rest = args.slice(flag + 1).filter((arg) => !arg.startsWith("-"));
  return rest.find((arg) => /\s/.test(arg)) ?? rest[0];
}
