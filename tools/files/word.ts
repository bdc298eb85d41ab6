const MAX_XML_BYTES = 20_000_000;

/** The part of mammoth's document tree that holds text. */
interface Element {
  type: string;
  children?: Element[];
  value?: string;
  styleName?: string | null;
  numbering?: object | null;
}

interface WordDocument extends Element {
  notes: { resolve(reference: Element): { body: Element[] } | null };
}

/** Mammoth's own plain text runs broken lines together, scatters tables and drops footnotes, so this walks its tree. */
export async function wordText(bytes: Uint8Array): Promise<string> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (unpackedXmlBytes(buffer) > MAX_XML_BYTES) throw new Error("it is too long. Split it first.");
  const { default: mammoth } = await import("mammoth");
  let text = "";
  const transformDocument = (document: WordDocument): WordDocument => {
    text = textOf(document, document);
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer }, { transformDocument }).catch(() => {
    throw new Error("it is damaged, needs a password, or is not a Word (.docx) file.");
  });
  return text.trimEnd();
}

function textOf(element: Element, document: WordDocument): string {
  const each = (elements: Element[] = []): string[] => elements.map((child) => textOf(child, document));
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  switch (element.type) {
    case "text":
      return element.value ?? "";
    case "tab":
      return "\t";
    case "break":
      return "\n";
    case "noteReference":
      return ` [note: ${oneLine(each(document.notes.resolve(element)?.body).join(""))}]`;
    case "paragraph":
      return `${markerOf(element)}${each(element.children).join("")}\n\n`;
    case "tableRow":
      return `${each(element.children).map(oneLine).join(" | ")}\n`;
    case "table":
      return `${each(element.children).join("")}\n`;
    default:
      return each(element.children).join("");
  }
}

function markerOf({ styleName, numbering }: Element): string {
  const level = /^heading ([1-6])$/i.exec(styleName ?? "")?.[1];
  if (level) return `${"#".repeat(Number(level))} `;
  return numbering ? "- " : "";
}

/** What the zip's directory says that its XML parts unpack to. A small file can unpack to gigabytes. */
function unpackedXmlBytes(zip: Buffer): number {
  const entry = "PK\x01\x02";
  let total = 0;
  for (let at = zip.indexOf(entry); at >= 0 && at + 46 <= zip.length; at = zip.indexOf(entry, at + 1)) {
    const nameEnd = at + 46 + zip.readUInt16LE(at + 28);
    if (zip.toString("latin1", nameEnd - 4, nameEnd) === ".xml") total += zip.readUInt32LE(at + 24);
  }
  return total;
}
