import { crc32 } from "node:zlib";
import { Home } from "../../store/home.ts";
import { Profiles } from "../../store/profile.ts";
import type { Tool, ToolContext } from "../../tools/tool.ts";
import { tempFolder, tempHome } from "../support/home.ts";

interface Options {
  trusted?: boolean;
  /** Puts Athar's home at this path inside the workspace. */
  homeInside?: string;
}

export function workspaceWith(files: Parameters<typeof tempFolder>[0], options: Options = {}) {
  return workspaceAt(tempFolder(files), options);
}

export function workspaceAt(root: string, { trusted = false, homeInside }: Options = {}) {
  const home = homeInside ? new Home({ ATHAR_HOME: `${root}/${homeInside}` }) : tempHome();
  const context: ToolContext = {
    profile: new Profiles(home).get("default"),
    workspace: root,
    trusted,
    typed: { thisTurn: "", session: [] },
    foundUrls: new Set(),
    signal: new AbortController().signal,
  };
  /** Reviews a call now, and runs it when `run` is called, as the gate does. */
  async function propose<Args>(tool: Tool<Args>, args: Args) {
    const review = await tool.review(tool.schema.parse(args), context);
    const run = async () => (await tool.run(args, context, { id: "call", basis: review.basis })) as string;
    return { ...review, run };
  }
  const call = async <Args>(tool: Tool<Args>, args: Args) => (await propose(tool, args)).run();
  return { root, context, propose, call };
}

/** A PDF with one line of text on each page. */
export function pdfOf(...pages: string[]) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${4 + 2 * n} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages.flatMap((text, n) => {
      const drawing = `BT /F1 12 Tf 72 720 Td (${text}) Tj ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents ${5 + 2 * n} 0 R >>`,
        `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`);
}

/** A Word file whose body is this XML: a zip of one stored entry. */
export function wordOf(body: string) {
  const name = Buffer.from("word/document.xml");
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  const xml = Buffer.from(`<w:document xmlns:w="${namespace}"><w:body>${body}</w:body></w:document>`);
  const words = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
  const facts = Buffer.concat([Buffer.alloc(10), words(crc32(xml), xml.length, xml.length, name.length)]);
  const entry = Buffer.concat([words(0x04034b50), facts, name, xml]);
  const directory = Buffer.concat([words(0x02014b50), Buffer.alloc(2), facts, Buffer.alloc(14), name]);
  const end = words(0x06054b50, 0, 0x00010001, directory.length, entry.length);
  return Buffer.concat([entry, directory, end, Buffer.alloc(2)]);
}

export const PRIVATE_KEY = `-----BEGIN ${"PRIVATE"} KEY-----\n${"A".repeat(64)}\nhunter2\n`;
