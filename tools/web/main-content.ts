import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { withDeadline } from "../../store/deadline.ts";
import { messageOf } from "../../store/errors.ts";
import { ToolError } from "../tool.ts";

const TIMEOUT_SECONDS = 30;
const MAX_HEAP_MB = 1024;

/** The last thread that finished well. Starting one costs more than a short page does. */
let spare: Worker | undefined;

/** The article in a web page, as Markdown, without its menus and footers. */
export async function mainContent(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const thread = spare ?? startThread();
  spare = undefined;
  try {
    thread.ref();
    thread.postMessage({ html: withBody(html), url: url.href });
    const [{ title, content }] = await withDeadline(TIMEOUT_SECONDS, signal, (timed) =>
      once(thread, "message", { signal: timed }),
    );
    return title && content.trim() ? `# ${title}\n\n${content}` : content;
  } catch (error) {
    await thread.terminate();
    signal.throwIfAborted();
    throw new ToolError(`Could not find the text in ${url.href}: ${messageOf(error)}. Try another source.`);
  } finally {
    release(thread);
  }
}

/** A long page takes seconds of CPU, which on the main thread would stall every other turn and its lease. */
function startThread(): Worker {
  return new Worker(new URL("./extract-thread.mjs", import.meta.url), {
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
}

function release(thread: Worker): void {
  thread.unref();
  if (spare || thread.threadId === -1) void thread.terminate();
  else spare = thread;
}

/** HTML may leave out its html and body tags, and linkedom does not put them back. */
function withBody(html: string): string {
  if (/<html[\s>]/i.test(html) && /<body[\s>]/i.test(html)) return html;
  return `<html><body>${html.replace(/<(!doctype|\/?(html|head|body))(\s[^<>]*)?>/gi, "")}</body></html>`;
}
