import { basename } from "node:path";
import { isInside, realLocation } from "../files/paths.ts";
import { type Call, callsOf, INTERPRETER, runsInput, SHELL } from "./calls.ts";
import type { Invocation, Line } from "./line.ts";
import { type Places, refuse } from "./reach.ts";

const DOWNLOADER = /^(curl|wget2?|fetch|aria2c|https?|xh|nc|ncat)$/;
const FORMATTER = /^(mkfs(\..+)?|mke2fs|mkdosfs|mkntfs|mkswap|newfs(_.+)?|wipefs|blkdiscard)$/;
const PARTITIONER = /^([cs]?fdisk|s?gdisk|parted)$/;
const DISK = /^\/dev\/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper\/|md\d|dm-)/;
const ATHAR = /^athar(\.[cm]?js|@.*)?$/;
const LOADS_MODULE = /^(-r|--(import|require|loader))$/;

/**
 * Throws for a line that no approval allows. It knows only what the line spells out: a script can do all
 * of this unseen, which is why a person's approval comes first.
 */
export function enforceFloor(line: Line, places: Places): void {
  if (line.redirections.some(({ target, writes }) => writes && DISK.test(target.value)))
    refuse("overwrites a disk");
  const downloads = new Set(
    line.commands.filter((command) => callsOf(command).some(({ name }) => DOWNLOADER.test(name))),
  );
  const hasDownload = (sources: Invocation[]): boolean => sources.some((source) => downloads.has(source));

  for (const command of line.commands) {
    const [piped, substituted] = [hasDownload(command.piped), hasDownload(command.substituted)];
    for (const call of callsOf(command)) {
      if (runsAthar(call)) refuse("runs Athar's own command line");
      if (wipesDisk(call)) refuse("formats or overwrites a disk");
      if (deletesHome(call, command.folders, places)) refuse("deletes /, the home folder or Athar's own");
      if ((piped && runsInput(call)) || (substituted && runsSubstitution(call))) {
        refuse("runs a download that nobody has read");
      }
    }
  }
}

function runsAthar({ name, args }: Call): boolean {
  if (ATHAR.test(name)) return true;
  const script = args.find((arg, at) => !/^(-.*|run)$/.test(arg) && !LOADS_MODULE.test(args[at - 1] ?? ""));
  if (INTERPRETER.test(name) && ATHAR.test(basename(script ?? ""))) return true;
  // Under any other name, as in `npm start -- approvals approve`.
  return (
    !/^(echo|grep|rg)$/.test(name) &&
    args.some((arg, at) => arg === "approvals" && args[at + 1] === "approve")
  );
}

function wipesDisk({ name, args }: Call): boolean {
  if (FORMATTER.test(name)) return true;
  if (PARTITIONER.test(name)) return !args.some((arg) => /^(-l|--list)$/.test(arg));
  if (name === "diskutil") return /erase|partition|zero|random|reformat/i.test(args[0] ?? "");
  if (name === "dd") return args.some((arg) => arg.startsWith("of=") && DISK.test(arg.slice(3)));
  if (name === "cp") return DISK.test(args.at(-1) ?? "");
  return /^(shred|tee)$/.test(name) && args.some((arg) => DISK.test(arg));
}

function deletesHome({ name, args }: Call, folders: string[], { userHome, atharHome }: Places): boolean {
  const has = (option: RegExp): boolean => args.some((arg) => option.test(arg));
  const deletesTrees =
    name === "find"
      ? has(/^(-delete|rm)$/) && !has(/^-(i?name|i?path|i?regex|empty|[acm](time|min)|size)$/)
      : name === "rm" && has(/^(-[a-z]*r|--r)/i);
  if (!deletesTrees) return false;
  return args
    .filter((arg) => arg !== "" && !arg.startsWith("-"))
    .flatMap((arg) => folders.map((folder) => realLocation(folder, arg.replace(/(^|\/)\*+\/?$/, "$1."))))
    .some((tree) => isInside(tree, userHome) || isInside(tree, atharHome));
}

function runsSubstitution({ name, args }: Call): boolean {
  const isSubstitution = (text: string): boolean => /^(\$\(|<\(|`)/.test(text);
  if (!SHELL.test(name) && !INTERPRETER.test(name)) return isSubstitution(name);
  const program = args.find((arg) => !arg.startsWith("-"));
  return program === undefined || isSubstitution(program);
}
