import { ToolError } from "../tool.ts";

/** An approval covers only what was shown, so a longer change is refused and never cut short. */
const MAX_PREVIEW_CHARACTERS = 200_000;
const DIFF_TIMEOUT_MS = 200;

/** A unified diff. `before` is undefined for a new file. */
export async function diffPreview(path: string, before: string | undefined, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const [old, changed] = [forDisplay(before ?? ""), forDisplay(after)];
  const patch = structuredPatch(path, path, old, changed, "", "", { context: 3, timeout: DIFF_TIMEOUT_MS });
  const hunks = patch?.hunks ?? [wholeFileHunk(old, changed)];
  const preview = [
    `--- ${before === undefined ? "/dev/null" : path}`,
    `+++ ${path}`,
    ...hunks.flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ]),
  ].join("\n");
  if (preview.length <= MAX_PREVIEW_CHARACTERS) return preview;
  throw new ToolError(`This change to ${path} is too large to show for approval. Make it in smaller edits.`);
}

interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  lines: string[];
}

/** Always true to the change, and found in linear time when the shortest diff takes too long. */
function wholeFileHunk(before: string, after: string): Hunk {
  const marked = (sign: string, text: string): string[] =>
    (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => sign + line.replace("\n", ""));
  const [removed, added] = [marked("-", before), marked("+", after)];
  return {
    oldStart: 1,
    oldLines: removed.length,
    newStart: 1,
    newLines: added.length,
    lines: [...removed, ...added],
  };
}

function range(start: number, lines: number): string {
  return `${lines === 0 ? start - 1 : start},${lines}`;
}

function forDisplay(text: string): string {
  return text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
}
