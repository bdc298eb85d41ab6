import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { Home } from "../../store/home.ts";
import { ATHAR } from "./cli.ts";
import { tempFolder } from "./home.ts";

/** The built program on a real pseudo-terminal, in a tmux server of its own. It prints `exit N` when it ends. */
export function openTerminal(
  home: Home,
  { args = [] as string[], cwd = tempFolder(), columns = 100, rows = 30 } = {},
) {
  const socket = join(tempFolder(), "tmux");
  const env = { ...home.env, LANG: "C.UTF-8" };
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words], { env, encoding: "utf8" });
  const program = ["sh", "-c", '"$@"; echo "exit $?"; cat', "sh", process.execPath, ATHAR, ...args];
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", cwd, ...program);
  onTestFinished(() => void tmux("kill-server"));

  const text = () => tmux("capture-pane", "-p", "-S", "-").trimEnd();
  const press = (...keys: string[]) => void tmux("send-keys", ...keys);
  const type = (typed: string) => press("-l", "--", typed);
  return {
    cwd,
    /** The scrollback and the screen. */
    text,
    press,
    type,
    /** A tmux format, such as `#{cursor_x}`. */
    ask: (format: string) => tmux("display-message", "-p", format).trim(),
    shows: (expected: string | RegExp) => expect.poll(text, { timeout: 20_000 }).toMatch(expected),
    enter(typed: string) {
      type(typed);
      press("Enter");
    },
    paste(pasted: string) {
      tmux("set-buffer", "--", pasted);
      tmux("paste-buffer", "-p");
    },
    resize: (width: number) => void tmux("resize-window", "-x", `${width}`),
  };
}
