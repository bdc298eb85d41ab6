import type { ToolContext } from "../tool.ts";

/** A web address as it is sent, so that two spellings of one request compare equal. */
export function comparable(address: string): string | undefined {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  url.hash = "";
  return url.href;
}

/** The addresses in a text. One that ends in punctuation is given with and without it. */
export function urlsIn(text: string): string[] {
  return (text.match(/https?:\/\/[^\s<>"`，。、「」（）]+/gi) ?? []).flatMap((written) => {
    const forms = [written];
    for (let url = written; forms.length < 5 && /[\p{P}](?<!\/)$/u.test(url); forms.push(url)) {
      url = url.slice(0, -1);
    }
    return forms;
  });
}

/** Whether the user typed this very address or a search returned it. Then the model put nothing into it. */
export function isKnownUrl(
  url: URL,
  { typed, foundUrls }: Pick<ToolContext, "typed" | "foundUrls">,
): boolean {
  const wanted = comparable(url.href);
  const known = [...[typed.thisTurn, ...typed.session].flatMap(urlsIn), ...foundUrls];
  return known.some((address) => comparable(address) === wanted);
}
