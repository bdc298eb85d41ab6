import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";

export async function mainContent(html: string, url: URL): Promise<string> {
  const { document } = parseHTML(html);
  // Without useAsync: false, defuddle asks other sites about the page, past the address guard.
  const { title, content } = await Defuddle(document, url.href, {
    markdown: true,
    useAsync: false,
    removeImages: true,
  });
  return title && content.trim() ? `# ${title}\n\n${content}` : content;
}
