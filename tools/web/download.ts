import { withDeadline } from "../../store/deadline.ts";
import { ToolError } from "../tool.ts";
import { isListed } from "./addresses.ts";
import { readAtMost } from "./body.ts";
import { reasonOf } from "./failure.ts";
import { guardedFetch } from "./guarded-fetch.ts";

const MAX_MEGABYTES = 20;
const MAX_REDIRECTS = 8;
const TIMEOUT_SECONDS = 30;
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Athar)",
  accept: "text/markdown, text/html;q=0.9, */*;q=0.5",
};

export interface Download {
  url: URL;
  contentType: string;
  bytes: Buffer;
}

interface Rules {
  allowHosts: readonly string[];
  /** Whether the first address was typed or found. If not, only its host was approved. */
  known: boolean;
}

/**
 * An address that the model wrote may carry data, and an open redirect would pass that on to a host
 * that nobody approved. Nor may an outside page steer a request to a private host.
 */
export function mayFollow(from: URL, to: URL, { allowHosts, known }: Rules): boolean {
  const site = (url: URL): string => url.host.replace(/^www\./, "");
  return site(from) === site(to) || (known && !isListed(to, allowHosts));
}

export async function download(start: URL, rules: Rules, signal: AbortSignal): Promise<Download> {
  try {
    return await withDeadline(TIMEOUT_SECONDS, signal, (timed) => follow(start, rules, timed));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ToolError) throw error;
    throw new ToolError(`Could not read ${start.href}: ${reasonOf(error)}`);
  }
}

async function follow(start: URL, rules: Rules, signal: AbortSignal): Promise<Download> {
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await guardedFetch(url, { headers: HEADERS, signal }, rules.allowHosts);
    const { ok, status, headers } = response;
    if (ok) {
      // Counted after decompression.
      const bytes = await readAtMost(MAX_MEGABYTES * 2 ** 20, response.body ?? []);
      if (!bytes) throw new ToolError(`${url.href} is larger than ${MAX_MEGABYTES} MB. Try another source.`);
      return { url, contentType: headers.get("content-type") ?? "", bytes };
    }

    await response.body?.cancel();
    const location = status < 400 && headers.get("location");
    if (!location) throw new ToolError(`${url.href} answered HTTP ${status}. Try another source.`);
    url = new URL(location, url);
    if (!mayFollow(start, url, rules)) {
      throw new ToolError(`${start.href} redirects to another host. To go on, read ${url.href}`);
    }
  }
  throw new ToolError(`${start.href} redirects more than ${MAX_REDIRECTS} times. Try another source.`);
}
