const PASSAGE_CHARACTERS = 700;
const PASSAGE_LINES = 50;
const MAX_HEADING_LENGTH = 150;
const HAS_HEADINGS = /\.(md|mdx|markdown|txt|rst|adoc|qmd|rmd|docx|pdf)$|(^|\/)readme$/i;

/** Lines `start` up to `end`, counted from 0, under these headings, outermost first. */
export interface Passage {
  start: number;
  end: number;
  headings: string[];
}

/** Cuts at each heading, and otherwise at the first blank line after a paragraph or two. */
export function* splitPassages(name: string, lines: string[]): Generator<Passage> {
  const headingAt = HAS_HEADINGS.test(name) ? headingReader(lines) : (): undefined => undefined;
  let trail: Heading[] = [];
  let [start, size, hasBody] = [0, 0, false];
  const upTo = (end: number): Passage => ({ start, end, headings: trail.map(({ title }) => title) });
  for (let number = 0; number < lines.length; number++) {
    const line = lines[number] ?? "";
    const blank = line.trim() === "";
    if (blank && size === 0) continue;
    const heading = blank ? undefined : headingAt(number);
    const full = blank ? size >= PASSAGE_CHARACTERS : size + line.length > 2 * PASSAGE_CHARACTERS;
    // A heading with nothing under it answers nothing, so it stays with what follows.
    if (size > 0 && ((heading && hasBody) || full || number - start >= PASSAGE_LINES)) {
      yield upTo(number);
      [size, hasBody] = [0, false];
    }
    if (heading) trail = [...trail.filter(({ level }) => level < heading.level), heading];
    if (size === 0) start = number;
    if (!blank) size += line.length;
    hasBody ||= !heading && /[\p{L}\d]/u.test(line) && !/^<a (id|name)=/.test(line);
  }
  if (size > 0) yield upTo(lines.length);
}

interface Heading {
  level: number;
  title: string;
}

/** Call it for each line in order: it has to know when a "#" is only a comment in a block of code. */
function headingReader(lines: string[]): (number: number) => Heading | undefined {
  let fence: string | undefined;
  return (number) => {
    const line = lines[number] ?? "";
    const marker = /^\s*(`{3,}(?!.*`)|~{3,}(?=\w*$))/.exec(line.slice(0, MAX_HEADING_LENGTH))?.[1];
    if (fence) {
      if (marker?.startsWith(fence)) fence = undefined;
      return undefined;
    }
    // Tildes straight under a line of text underline it.
    if (marker && !(marker[0] === "~" && lines[number - 1]?.trim())) fence = marker;
    if (marker || line.length > MAX_HEADING_LENGTH) return undefined;
    const [, signs, title] = /^(#{1,6}|={1,6}) +(\S.*)/.exec(line) ?? [];
    if (signs && title) return { level: signs.length, title: title.trim() };
    const underline = /^([=~-])\1{2,}$/.exec(lines[number + 1] ?? "")?.[1];
    if (!underline || !line.trim() || lines[number - 1]?.trim()) return undefined;
    return { level: "=-~".indexOf(underline) + 1, title: line.trim() };
  };
}
