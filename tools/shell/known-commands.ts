/**
 * The commands that a grant can cover with other arguments than those first seen. Options are allowed by
 * name, and none that is listed runs a program, writes a file, follows links or takes a file's name.
 * Any other command or option is granted only as its exact line, so a gap here costs a question, no more.
 */
export interface KnownCommand {
  /** `runs`: it runs the project's own code, which can do anything. */
  effect?: "writes" | "runs";
  /** Letters that take no value, and may be joined as in `-la`. */
  flags?: string;
  /** Whole options. A long one may carry `=value`. */
  options?: string;
  /** Options whose value may be the next word. One that is missing here shifts the operands. */
  valued?: string;
  /** Default: paths. `text` names no file, `search` is a pattern and then paths, `files` excludes folders. */
  operands?: "none" | "text" | "search" | "files";
  /** What each operand must look like. */
  shape?: RegExp;
  /** What the first operand must look like. */
  first?: RegExp;
  /** The first operand names a script or target, and is part of what is granted. */
  named?: boolean;
  /** Given its options and how many operands are folders, whether it reads the files in those. */
  descends?: (options: string[], folders: number) => boolean;
}

const PLAIN_NAME = /^[\w./:-]+$/;
const SEARCH_VALUES = "-A -B -C -m -e --max-count --context";
const GIT_DIFF =
  "--stat --shortstat --numstat --name-only --name-status --patch --no-patch --color --no-color --word-diff --unified";
const GIT_HISTORY: KnownCommand = {
  flags: "pswi",
  options: `${GIT_DIFF} --oneline --graph --decorate --all --format --pretty --reverse --follow --merges --no-merges --first-parent --abbrev-commit`,
  valued: "-n -U -S -G --max-count --since --until --author --grep --date --diff-filter",
};
const READER: KnownCommand = {};
const NO_OPERANDS: KnownCommand = { operands: "none" };
const TESTS: KnownCommand = { effect: "runs", shape: PLAIN_NAME };
const SCRIPT: KnownCommand = { effect: "runs", named: true, operands: "none", options: "--silent" };
const CARGO: KnownCommand = { ...TESTS, flags: "qv", options: "--release --workspace --all-targets --lib" };
const GO: KnownCommand = { ...TESTS, options: "-v -race -short -cover", valued: "-run -count" };

export const KNOWN_COMMANDS = new Map<string, KnownCommand>(
  Object.entries({
    cat: { flags: "nbsAETv" },
    cd: READER,
    cmp: { flags: "sl" },
    cut: { flags: "s", valued: "-d -f -c -b" },
    date: { flags: "uIR", operands: "text", shape: /^\+/ },
    diff: { flags: "uqwbiBy", valued: "-U", operands: "files" },
    du: { flags: "shkmac", options: "--max-depth", valued: "-d" },
    echo: { flags: "neE", operands: "text" },
    false: NO_OPERANDS,
    find: {
      options: "-print -print0 -empty -prune -not -o -a -or -and",
      valued: "-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin",
    },
    grep: {
      flags: "rnilLcvwxoqsEFPHhIa",
      options: "--color --line-number --ignore-case",
      valued: `${SEARCH_VALUES} --include --exclude --exclude-dir`,
      operands: "search",
      descends: (options) => options.some((option) => /^-\w*r/.test(option)),
    },
    head: { flags: "qv", valued: "-n -c" },
    ls: { flags: "laAhRtrSdF1ip", options: "--color --all" },
    mkdir: { effect: "writes", flags: "pv" },
    nl: READER,
    pwd: NO_OPERANDS,
    rg: {
      flags: "nNilcvwxoqFSsHIU",
      options: "--files-with-matches --no-heading --line-number --ignore-case --count",
      valued: `${SEARCH_VALUES} -g -t --glob --type --color`,
      operands: "search",
      descends: () => true,
    },
    // A sed script can run programs and write files, so only the one that prints a range of lines.
    "sed -n": { first: /^\d+(,(\d+|\$))?p$/ },
    sha256sum: READER,
    sleep: { operands: "text" },
    sort: { flags: "nrufhVbs", valued: "-k -t" },
    stat: READER,
    tail: { flags: "qv", valued: "-n -c" },
    touch: { effect: "writes" },
    tr: { flags: "dsc", operands: "text" },
    tree: { flags: "adf", valued: "-L -I" },
    true: NO_OPERANDS,
    uname: { flags: "asrm", operands: "none" },
    // Its second operand is a file to overwrite.
    uniq: { flags: "cdui", operands: "none" },
    wc: { flags: "lwcmL" },
    which: { flags: "a", operands: "text", shape: /^[\w.+-]+$/ },
    whoami: NO_OPERANDS,

    // git matches wildcards itself, which could stage a secret for `git diff` to show.
    "git add": { effect: "writes", operands: "files", shape: /^[^*?[:\\]+$/ },
    "git blame": { flags: "wse", valued: "-L" },
    "git branch": { flags: "arv", options: "--show-current --list --all", operands: "none" },
    "git commit": { effect: "runs", flags: "aq", valued: "-m -am --message", operands: "none" },
    "git diff": {
      flags: "pwb",
      options: `${GIT_DIFF} --cached --staged --check`,
      valued: "-U --diff-filter",
      // Outside a repository it compares two folders, tracked or not.
      descends: (_options, folders) => folders > 1,
    },
    "git log": GIT_HISTORY,
    "git ls-files": { flags: "comd", options: "--others --modified --exclude-standard" },
    "git rev-parse": { options: "--abbrev-ref --short --show-toplevel --verify" },
    "git show": GIT_HISTORY,
    "git status": {
      flags: "sb",
      options: "--short --branch --porcelain --untracked-files --ignored -uno -uall",
    },

    "bun run": SCRIPT,
    "bun test": TESTS,
    "cargo build": CARGO,
    "cargo check": CARGO,
    "cargo clippy": CARGO,
    "cargo test": CARGO,
    "go build": GO,
    "go test": GO,
    "go vet": GO,
    make: SCRIPT,
    "npm run": SCRIPT,
    "npm test": { ...TESTS, options: "--silent" },
    "pnpm run": SCRIPT,
    "pnpm test": TESTS,
    pytest: { ...TESTS, flags: "qvxs", options: "--tb --lf --maxfail", valued: "-k" },
    "yarn run": SCRIPT,
    "yarn test": TESTS,
  } satisfies Record<string, KnownCommand>),
);
