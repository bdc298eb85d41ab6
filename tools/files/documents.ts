import { extname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../store/errors.ts";
import { ToolError } from "../tool.ts";

const MAX_PDF_PAGES = 2000;
const MAX_WORD_XML_BYTES = 20_000_000;

const READERS = new Map([
  [".pdf", pdfText],
  [".docx", wordText],
]);

/** Whether the file's text has to be extracted, so that its lines are not the bytes on disk. */
export function isDocument(name: string): boolean {
  return READERS.has(extname(name).toLowerCase());
}

/** The text of a UTF-8, PDF or Word file, with "\n" between lines. Throws ToolError for anything else. */
export async function documentText(name: string, bytes: Uint8Array): Promise<string> {
  const read = READERS.get(extname(name).toLowerCase()) ?? plainText;
  try {
    return (await read(bytes)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw new ToolError(`Cannot read ${name}: ${messageOf(error)}`);
  }
}

function plainText(bytes: Uint8Array): string {
  if (bytes.subarray(0, 8192).includes(0)) {
    throw new Error("it is binary or UTF-16. It must be saved as UTF-8 text, PDF or Word (.docx).");
  }
  return new TextDecoder().decode(bytes);
}

async function pdfText(bytes: Uint8Array): Promise<string> {
  const { getDocumentProxy } = await import("unpdf");
  // PDF.js takes over the array that it is given, and at any other verbosity writes to standard output.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: Error) => {
    const locked = error.name === "PasswordException";
    throw new Error(locked ? "it needs a password. Use an unlocked copy." : "it is damaged, or not a PDF.");
  });
  try {
    if (pdf.numPages > MAX_PDF_PAGES) throw new Error(`it has over ${MAX_PDF_PAGES} pages. Split it first.`);
    const pages: string[] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const { items } = await (await pdf.getPage(number)).getTextContent();
      pages.push(items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join(""));
      await setImmediate();
    }
    if (pages.every((page) => !page.trim())) throw new Error("it has no text. A scan needs OCR first.");
    return pages.map((page, index) => `# Page ${index + 1}\n${page.trim()}`).join("\n\n");
  } finally {
    await pdf.loadingTask.destroy();
  }
}

async function wordText(bytes: Uint8Array): Promise<string> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (unpackedXmlBytes(buffer) > MAX_WORD_XML_BYTES) throw new Error("it is too long. Split it first.");
  const { default: mammoth } = await import("mammoth");
  const { value } = await mammoth.extractRawText({ buffer }).catch(() => {
    throw new Error("it is damaged, needs a password, or is not a Word (.docx) file.");
  });
  return value.trimEnd();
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
