import stringWidth from "string-width";

const segmenter = new Intl.Segmenter();

/** What a person sees as single characters: a letter with its marks, or a whole emoji. */
export function graphemes(text: string): string[] {
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

export function withoutTabs(text: string): string {
  return text.replaceAll("\t", "    ");
}

/** Breaks one line of unstyled text where a terminal of `width` columns would, losing no character. */
export function rowsOf(line: string, width: number): string[] {
  const rows: string[] = [];
  let [row, used] = ["", 0];
  // The segmenter's time grows with the square of its input.
  for (const grapheme of (line.match(/.{1,1000}\p{M}{0,30}/gsu) ?? []).flatMap(graphemes)) {
    const cells = /^[ -~]$/.test(grapheme) ? 1 : stringWidth(grapheme);
    if (used + cells > width && row) {
      rows.push(row);
      [row, used] = ["", 0];
    }
    row += grapheme;
    used += cells;
  }
  return [...rows, row];
}
