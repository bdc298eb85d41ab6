import { createInterface } from "node:readline";
import { EXIT } from "../exit-codes.ts";
import { note, print, warn } from "../output.ts";
import { describeProgress } from "../progress.ts";
import { showReport } from "../turn.ts";
import type { Chat } from "./chat.ts";
import type { Frontend } from "./start.ts";
import type { View } from "./view.ts";

/** The chat with no terminal to draw on: a line in, its turn to the end, the answer out. */
export class Plain implements Frontend {
  readonly view: View;
  private readonly input = createInterface({ input: process.stdin, terminal: false });
  private readonly lines = this.input[Symbol.asyncIterator]();
  private nextLine?: Promise<IteratorResult<string>>;

  constructor(profile: string) {
    this.view = {
      heard: (text, from) => from && note(`From ${from}: ${text}`),
      progress(progress) {
        const line = describeProgress(progress, process.stderr);
        if (line) note(line);
      },
      finished: (report) => showReport(report, profile, false),
      stands() {},
      say: (text, tone) => ({ reply: print, aside: note, warning: warn })[tone](text),
    };
  }

  async drive(chat: Chat, unsent: string[]): Promise<void> {
    let isOver = false;
    const over = chat.over.finally(() => {
      isOver = true;
    });
    const interrupt = (): void => void (chat.isBusy ? chat.interrupt() : chat.leave());
    process.on("SIGINT", interrupt);
    try {
      while (!isOver) {
        await Promise.race([over, chat.rested()]);
        const line = unsent.shift() ?? (await Promise.race([over, this.peek()]));
        if (isOver) break;
        this.nextLine = undefined;
        if (line === undefined) {
          // As with a one-shot, a turn that is not finished keeps its session open.
          return (process.exitCode ?? EXIT.done) === EXIT.done ? await chat.leave() : undefined;
        }
        if (line.trim()) await Promise.race([over, chat.submit(line)]);
      }
      await over;
    } finally {
      process.off("SIGINT", interrupt);
    }
  }

  close(): void {
    this.input.close();
  }

  /** The next line, which is kept if the store fails while it is awaited. */
  private async peek(): Promise<string | undefined> {
    if (process.stdin.isTTY) process.stderr.write("> ");
    this.nextLine ??= this.lines.next();
    return (await this.nextLine).value?.replace(/^\uFEFF/, "");
  }
}
