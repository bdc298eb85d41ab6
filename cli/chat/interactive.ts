import { pause } from "../../runs/duty.ts";
import { parseCommand } from "../../sessions/commands/table.ts";
import { runFinalizations } from "../../sessions/finalization/work.ts";
import { runExporters } from "../../traces/export/send.ts";
import { EXIT } from "../exit-codes.ts";
import { ANSWER_KEYS, answerTo } from "./answers.ts";
import type { Chat } from "./chat.ts";
import { commandsMatching, complete } from "./completion.ts";
import { Display } from "./display.ts";
import { Editor } from "./editor.ts";
import { captureKeyboard, type Stroke } from "./keyboard.ts";
import { historyOf } from "./recap.ts";
import type { Frontend } from "./start.ts";

/** How long the chat must be at rest before it works on memory, so that a turn has the model to itself. */
const IDLE_MS = 3000;

/** The chat as a person at a terminal has it. */
export class Interactive implements Frontend {
  private readonly history: string[] = [];
  private readonly editor = new Editor(this.history);
  readonly view = new Display(this.editor);
  private chat?: Chat;
  private releaseKeyboard?: () => void;
  private isStopping = false;
  private isLeaving = false;
  private idleWork?: { stop: AbortController; done: Promise<unknown> };

  async drive(chat: Chat, unsent: string[]): Promise<void> {
    const { store, visitor } = chat.place;
    // The prompt is already up, so a paste must be marked as one from now on. Keys wait for the history.
    this.releaseKeyboard ??= captureKeyboard(this.onStroke);
    process.stdin.pause();
    this.history.unshift(...(await historyOf(store, visitor.surface.id)));
    process.stdin.resume();
    this.chat = chat;
    // Not sent again unasked: the user has just been told what is different now.
    this.editor.text = [...unsent, this.editor.text].filter(Boolean).join("\n");
    this.view.onStanding = () => this.followStanding(chat);
    this.followStanding(chat);
    this.view.paint();
    process.once("SIGTERM", this.leave);
    try {
      await chat.over;
      this.idleWork?.stop.abort();
      await this.idleWork?.done;
    } finally {
      process.off("SIGTERM", this.leave);
      this.view.onStanding = () => {};
      this.chat = undefined;
      this.idleWork?.stop.abort();
      this.idleWork = undefined;
    }
  }

  close(): void {
    this.view.close();
    this.releaseKeyboard?.();
  }

  private followStanding(chat: Chat): void {
    if (chat.isBusy) this.idleWork?.stop.abort();
    else this.isStopping = false;
    if (chat.isBusy || !chat.place.isSaved || this.idleWork?.stop.signal.aborted === false) return;
    const stop = new AbortController();
    const done = pause(IDLE_MS, stop.signal)
      .then(() => {
        const loop = [chat.place.store, () => chat.profile, stop.signal] as const;
        // A failed export is tried once more on leaving, and reported then.
        return Promise.all([runFinalizations(...loop), runExporters(...loop, () => {})]);
      })
      // Their jobs are durable, and the next rest tries again.
      .catch(() => stop.abort());
    this.idleWork = { stop, done };
  }

  private readonly onStroke = (stroke: Stroke): void => {
    const { editor, view } = this;
    if (!editor.text) view.answering = stroke.chord === "paste" ? undefined : view.request;
    this.press(stroke);
    const commands = commandsMatching(editor.text);
    const width = Math.max(...commands.map(({ usage }) => usage.length));
    view.hints = commands.map(
      ({ usage, summary }) => `  ${view.screen.width < 70 ? usage : usage.padEnd(width)}  ${summary}`,
    );
    view.paint();
  };

  private press({ chord, text }: Stroke): void {
    const { editor } = this;
    if (text !== undefined) editor.insert(text);
    else if (chord === "return" || chord === "enter") this.enter();
    else if (ANSWER_KEYS.has(chord)) this.answerBy(chord);
    else if (chord === "ctrl+c") this.interrupt();
    else if (chord === "ctrl+d" && !editor.text) this.leave();
    else if (chord === "ctrl+l") this.view.screen.clear();
    else if (chord === "ctrl+z") this.suspend();
    else if (chord === "tab") this.complete().catch(() => {});
    else editor.press(chord);
  }

  private answerBy(chord: string): void {
    if (this.editor.text || !this.view.answering) return;
    this.editor.insert(ANSWER_KEYS.get(chord) ?? "");
    this.enter();
  }

  private enter(): void {
    const { editor, view } = this;
    if (editor.isAtEnd && /(^|\s)\\$/.test(editor.text.slice(-2))) {
      editor.text = `${editor.text.slice(0, -1).trimEnd()}\n`;
    } else if (editor.text.trim() && this.chat) {
      const text = editor.take();
      // Nobody types "exit" to pay for a model's farewell.
      const meant = /^(exit|quit)$/i.test(text.trim())
        ? "/exit"
        : view.answering && answerTo(view.answering, text);
      if (meant || parseCommand(text)) view.heard(text);
      this.submit(meant ?? text);
    }
  }

  private submit(text: string): void {
    this.view.waitingFor++;
    void this.chat?.submit(text).then(() => {
      this.view.waitingFor--;
      this.view.paint();
    });
  }

  private interrupt(): void {
    const { chat, editor, view } = this;
    const isUnderWay = chat?.isBusy || view.waitingFor > 0;
    if (!chat || this.isLeaving || (isUnderWay && this.isStopping)) {
      // Asked twice, so something will not stop. The run is safe in the store.
      this.close();
      process.exit(EXIT.cancelled);
    } else if (isUnderWay || (view.standing.requests.length > 0 && !editor.text)) {
      this.isStopping = true;
      void chat.interrupt();
    } else if (editor.text) editor.take();
    else this.leave();
  }

  private readonly leave = (): void => {
    this.isLeaving = true;
    void this.chat?.leave();
  };

  private async complete(): Promise<void> {
    const { chat, editor, view } = this;
    if (!chat || !editor.isAtEnd) return;
    const { text } = editor;
    const workspace = chat.session?.workspace ?? null;
    const { addition, choices } = await complete(text, {
      store: chat.place.store,
      profile: chat.profile,
      workspace,
    });
    if (editor.text !== text) return;
    this.onStroke({ chord: "paste", text: addition });
    if (choices.length > 0) view.hints = choices.map(({ word, note = "" }) => `  ${word}  ${note}`);
  }

  private suspend(): void {
    if (process.platform === "win32") return;
    this.view.screen.draw([]);
    this.releaseKeyboard?.();
    // The whole process stops here until it is continued.
    process.kill(process.pid, "SIGTSTP");
    this.releaseKeyboard = captureKeyboard(this.onStroke);
  }
}
