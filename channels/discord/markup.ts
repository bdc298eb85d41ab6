import { enclose, fence, type Markup } from "../format/markup.ts";

/** A backslash inside an address would break the link, so addresses are matched first and left alone. */
const escapeMarks = (text: string): string =>
  text.replace(/https?:\/\/[^\s<>`|[\]]+|[\\*_~`|[\]<>]|^[#-]/gm, (match) =>
    match.length > 1 ? match : `\\${match}`,
  );

export const markup: Markup = {
  span({ text, bold, italic, strike, code, href }) {
    const marks = [bold && "**", italic && "*", strike && "~~"].filter((mark) => typeof mark === "string");
    if (code && !text.includes("`")) return enclose(text, [...marks, "`"]);
    const escaped = escapeMarks(text);
    return enclose(href && href !== text ? `[${escaped}](<${href}>)` : escaped, marks);
  },
  code: (text, language = "") => fence(`${language}\n${text}\n`),
};
