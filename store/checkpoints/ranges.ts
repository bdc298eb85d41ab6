/** Version numbers from the first to the last, both included. */
export type Range = [first: number, last: number];

const PIECE_LENGTH = 16;

/** Versions up to `gap` apart share a range. */
export function toRanges(versions: number[], gap = 1): Range[] {
  const ranges: Range[] = [];
  let open: Range | undefined;
  for (const version of versions) {
    if (open && version > open[1] && version <= open[1] + gap) {
      open[1] = version;
    } else {
      open = [version, version];
      ranges.push(open);
    }
  }
  return ranges;
}

export function fromRanges(ranges: Range[]): number[] {
  const versions: number[] = [];
  for (const [first, last] of ranges)
    for (let version = first; version <= last; version++) versions.push(version);
  return versions;
}

/**
 * Keeps a list short however many gaps edits and subgraphs leave in it, by storing its full pieces as versions
 * of their own. A list that grows at its end keeps its earlier pieces.
 */
export function fold(ranges: Range[], storePiece: (piece: Range[]) => number): Range[] {
  if (ranges.length <= PIECE_LENGTH) return ranges;
  const pieces: Range[] = [];
  let start = 0;
  for (; start + PIECE_LENGTH < ranges.length; start += PIECE_LENGTH) {
    const version = storePiece(ranges.slice(start, start + PIECE_LENGTH));
    pieces.push([version, version]);
  }
  return [...fold(pieces, storePiece), ...ranges.slice(start)];
}
