import type { Markup } from "../format/markup.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const escapeHtml = (text: string): string => text.replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);

/** Telegram pings whoever is named as @username outside code, and has no switch for it. */
const unmention = (text: string): string => text.replace(/(?<![\w/])@(?=\w)/g, "@\u2060");

export const markup: Markup = {
  span({ text, bold, italic, strike, code, href }) {
    // Code may be neither inside nor around another entity.
    if (code) return `<code>${escapeHtml(text)}</code>`;
    let html = escapeHtml(unmention(text));
    if (href && href !== text) html = `<a href="${escapeHtml(href)}">${html}</a>`;
    for (const tag of [bold && "b", italic && "i", strike && "s"]) if (tag) html = `<${tag}>${html}</${tag}>`;
    return html;
  },
  code: (text, language) =>
    language
      ? `<pre><code class="language-${language}">${escapeHtml(text)}</code></pre>`
      : `<pre>${escapeHtml(text)}</pre>`,
};
