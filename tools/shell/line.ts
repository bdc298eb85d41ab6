import {
  type AndOr,
  type Command,
  forEachChild,
  parse,
  type Redirect,
  type SyntaxNode,
  type Word,
} from "unbash";
import { realLocation } from "../files/paths.ts";
import { ToolError } from "../tool.ts";
import { type Argument, readWord, type Variables } from "./words.ts";

const MAX_FOLDERS = 8;
const MAX_DEPTH = 100;
const MAX_WORDS = 1000;

/** A simple command, wherever in the line it stands. */
export interface Invocation {
  /** The name and then the arguments. */
  words: Argument[];
  /** Every folder that it might run in, since a `cd` can fail or be skipped. */
  folders: string[];
  /** The commands whose output it gets through a pipe. */
  piped: Invocation[];
  /** The commands whose output it gets through a substitution. */
  substituted: Invocation[];
}

export interface Redirection {
  target: Argument;
  writes: boolean;
  folders: string[];
}

export interface Line {
  commands: Invocation[];
  redirections: Redirection[];
  /** Assigned values and here-documents. They change what a command does without being its arguments. */
  inputs: { text: string; folders: string[] }[];
  /** The first thing whose effect cannot be known without running the line. */
  unreadable?: string;
}

/** Syntax that only orders the commands in it. Anything that is not listed makes the line unreadable. */
const PLAIN = new Set<SyntaxNode["type"]>([
  ...(["Script", "Statement", "CompoundList", "Subshell", "BraceGroup", "If", "Elif"] as const),
  ...(["Redirected", "Time", "Negation", "FileDescriptor", "HereDocDelimiter"] as const),
]);

export function readLine(source: string, folders: string[], variables: Variables): Line {
  const reader = new LineReader(folders, variables);
  reader.visit(parse(source));
  return reader.line;
}

class LineReader {
  readonly line: Line = { commands: [], redirections: [], inputs: [] };
  private piped: Invocation[] = [];
  private wordsRead = 0;
  private depth = 0;

  constructor(
    private folders: string[],
    private readonly variables: Variables,
  ) {}

  visit(node: SyntaxNode): void {
    if (++this.depth > MAX_DEPTH) throw new ToolError("This line is nested too deeply to check. Split it.");
    if (node.type === "Command") this.command(node, false);
    else if (node.type === "AndOr") this.chain(node);
    else if (node.type === "Pipeline") this.pipeline(node.commands);
    else {
      this.note(node);
      forEachChild(node, (child) => (child.type === "Word" ? this.substitutions(child) : this.visit(child)));
    }
    this.depth--;
  }

  private note(node: SyntaxNode): void {
    if (node.type === "Script" && node.errors?.length) this.giveUp("a syntax error");
    else if (node.type === "Redirect") this.redirection(node);
    else if (node.type === "HereDoc") {
      this.input(node.body.text, node.delimiter?.quoted || !/[$`]/.test(node.body.text));
    } else if (node.type === "HereString" || node.type === "Assignment") {
      const word = node.type === "HereString" ? node.target : node.value;
      const argument = word?.type === "Word" ? this.word(word) : undefined;
      this.input(argument?.value ?? "", argument?.certainty === "fixed" && !("index" in node && node.index));
    } else if (!PLAIN.has(node.type) && node.type !== "HereDocBody" && node.type !== "Literal") {
      this.giveUp("a loop, function, test or expansion");
    }
  }

  private word(word: Word): Argument {
    if (++this.wordsRead > MAX_WORDS)
      throw new ToolError(`A line may have ${MAX_WORDS} words. Split this one.`);
    return readWord(word, this.variables);
  }

  private input(text: string, fixed: boolean): void {
    this.line.inputs.push({ text, folders: this.folders });
    if (!fixed) this.giveUp("a value that is computed as it runs");
  }

  private redirection({ operator, target: word }: Redirect): void {
    if (!word) return;
    const target = this.word(word);
    if (target.certainty !== "fixed" || target.pattern) this.giveUp("a redirection to a computed name");
    const isDescriptor = operator.endsWith("&") && /^(\d|-)$/.test(word.text);
    if (isDescriptor || /^\/dev\/(null|stdout|stderr)$/.test(target.value)) return;
    this.line.redirections.push({ target, writes: operator !== "<", folders: this.folders });
  }

  /** Finds the scripts inside a word. What the word itself means is for `readWord` to say. */
  private substitutions(node: SyntaxNode): void {
    if (node.type === "Script") this.visit(node);
    else forEachChild(node, (child) => this.substitutions(child));
  }

  /** @param succeeded whether what follows runs only if this command succeeds. */
  private command(node: Command, succeeded: boolean): void {
    const { commands } = this.line;
    const first = commands.length;
    const words: Argument[] = [];
    forEachChild(node, (child) => {
      if (child.type !== "Word") return this.visit(child);
      words.push(this.word(child));
      this.substitutions(child);
    });
    if (words.length === 0) return;
    commands.push({ words, folders: this.folders, piped: this.piped, substituted: commands.slice(first) });
    if (words[0]?.value === "cd") this.changeFolder(words.slice(1), succeeded);
  }

  private changeFolder([target, ...rest]: Argument[], succeeded: boolean): void {
    // bash takes ".." off the path as written, which is another place after a symlink.
    if (!target || rest.length > 0 || target.pattern || /^-|^$|(^|\/)\.\.(\/|$)/.test(target.value)) {
      this.giveUp("a `cd` that is not to a named subfolder");
    }
    const arrivals = this.folders.map((folder) => realLocation(folder, target?.value ?? this.variables.HOME));
    if (succeeded) this.folders = arrivals;
    else this.mightBeIn(arrivals);
  }

  private chain({ commands, operators }: AndOr): void {
    const allMustSucceed = operators.every((operator) => operator === "&&");
    const visited = new Set<string>();
    for (const node of commands) {
      for (const folder of this.folders) visited.add(folder);
      if (node.type === "Command") this.command(node, allMustSucceed);
      else this.visit(node);
    }
    this.mightBeIn([...visited]);
  }

  private pipeline(stages: readonly SyntaxNode[]): void {
    const outer = this.piped;
    const first = this.line.commands.length;
    for (const stage of stages) {
      this.piped = outer.concat(this.line.commands.slice(first));
      this.visit(stage);
    }
    this.piped = outer;
  }

  private mightBeIn(others: string[]): void {
    const folders = [...new Set([...this.folders, ...others])];
    if (folders.length > MAX_FOLDERS) this.giveUp("too many changes of folder");
    this.folders = folders.slice(0, MAX_FOLDERS);
  }

  private giveUp(reason: string): void {
    this.line.unreadable ??= reason;
  }
}
