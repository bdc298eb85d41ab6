import { ContextOverflowError } from "../models/errors.ts";

const SMALLEST_PORTION = 500;

/** A cautious guess for any script at how many bytes a model reads in so many tokens, up to what it reads well. */
export function bytesWithin(tokens: number): number {
  return Math.max(SMALLEST_PORTION, Math.min(300_000, Math.floor(tokens * 2.5)));
}

/**
 * Gives `read` a long text in order, at most `bytes` at a time, broken at blank lines where it can be. The
 * portions shrink if the model turns out to hold less than it was thought to.
 */
export async function readInPortions(
  text: string,
  bytes: number,
  read: (portion: string) => Promise<void>,
): Promise<void> {
  let rest = text;
  let size = bytes;
  while (rest) {
    const fits = new TextEncoder().encodeInto(rest, new Uint8Array(size)).read;
    const blankLine = rest.slice(0, fits).lastIndexOf("\n\n");
    const end = fits < rest.length && blankLine > fits / 2 ? blankLine + 2 : fits;
    const portion = rest.slice(0, end);
    try {
      await read(portion);
      rest = rest.slice(end);
    } catch (error) {
      size = Math.floor(Buffer.byteLength(portion) / 2);
      if (!(error instanceof ContextOverflowError) || size < SMALLEST_PORTION) throw error;
    }
  }
}
