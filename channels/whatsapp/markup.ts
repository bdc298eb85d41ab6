import { enclose, fence, type Markup, withAddress } from "../format/markup.ts";

/** WhatsApp has no escapes, so text that holds a mark goes without that style. */
export const markup: Markup = {
  span({ text, bold, italic, strike, code, href }) {
    const marks = code ? ["`"] : [bold && "*", italic && "_", strike && "~"];
    const used = marks.filter((mark): mark is string => typeof mark === "string" && !text.includes(mark));
    return withAddress(enclose(text, used), href === text ? undefined : href);
  },
  code: fence,
};
