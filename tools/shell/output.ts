import { stripVTControlCharacters } from "node:util";

const HEAD = 6000;
const TAIL = 10_000;

/** The start and the end of a stream of any length, in constant memory. Errors tend to come last. */
export class BoundedOutput {
  private head = "";
  private tail = "";
  private length = 0;

  add(text: string): void {
    const room = HEAD - this.head.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-TAIL);
    this.length += text.length;
  }

  toString(): string {
    const dropped = this.length - this.head.length - this.tail.length;
    const gap = `\n[${dropped} characters left out. If the command is safe to repeat, narrow it with grep, or send it to a file and use read_file.]\n`;
    const text = this.head + (dropped > 0 ? gap : "") + this.tail;
    // Through bytes, so that a character cut in two leaves no lone surrogate for a provider to reject.
    return stripVTControlCharacters(Buffer.from(text).toString()).trimEnd();
  }
}
