import type { Email } from "postal-mime";

const RESULTS = "authentication-results";

function headersNamed(mail: Email, key: string): string[] {
  return mail.headers.filter((header) => header.key === key).map(({ value }) => value.trim().toLowerCase());
}

/** Bounces, lists and automatic replies, which RFC 3834 says never to answer. Our own mail is one. */
export function isAutomated(mail: Email): boolean {
  const has = (key: string, pattern: RegExp): boolean =>
    headersNamed(mail, key).some((value) => pattern.test(value));
  return (
    has("auto-submitted", /^(?!no\b)/) ||
    has("precedence", /^(bulk|junk|list|auto_reply)/) ||
    has("return-path", /^<\s*>$/) ||
    has("content-type", /^multipart\/report/) ||
    ["list-id", "list-unsubscribe", "x-autoreply", "x-autorespond"].some((key) => has(key, /^/)) ||
    /^(mailer-daemon|postmaster|no-?reply)@/i.test(mail.from?.address ?? "")
  );
}

/** Why the `From` of this mail cannot be believed, if it cannot. */
export function doubtAboutSender(mail: Email, ownAddress: string, authservId: string): string | undefined {
  if (headersNamed(mail, "from").length !== 1) {
    return "it has more than one From";
  }
  // A signed mail to someone else would pass the checks below if that person sent it on unchanged.
  const recipients = [...(mail.to ?? []), ...(mail.cc ?? [])].flatMap((entry) => entry.group ?? [entry]);
  if (!recipients.some(({ address }) => address?.toLowerCase() === ownAddress)) {
    return `${ownAddress} is in neither To nor Cc`;
  }

  const [topmost] = headersNamed(mail, RESULTS);
  if (topmost === undefined) return "the receiving server added no Authentication-Results";
  const results = ownResults(mail, authservId);
  if (!results)
    return `its Authentication-Results is from "${clausesOf(topmost)[0]?.[0]}", not from authserv_id`;

  const domain = mail.from?.address?.toLowerCase().split("@").at(-1);
  const vouches = ([verdict, ...properties]: string[]): boolean =>
    verdict === "dmarc=pass"
      ? properties.includes(`header.from=${domain}`)
      : verdict === "dkim=pass" &&
        [`header.d=${domain}`, `header.i=@${domain}`].some((id) => properties.includes(id));
  return results.some(vouches) ? undefined : `neither DMARC nor DKIM passed for ${domain}`;
}

/**
 * The clauses that the receiving server wrote. Fastmail writes several headers, each from one of many hosts.
 * Any below that unbroken run, or below the first verdict, could be the sender's (RFC 8601, section 5).
 */
function ownResults({ headers }: Email, authservId: string): string[][] | undefined {
  let results: string[][] | undefined;
  for (const { key, value } of headers.slice(headers.findIndex(({ key }) => key === RESULTS))) {
    const [server = [], ...clauses] = clausesOf(value.toLowerCase());
    if (key !== RESULTS || !`.${server[0]}`.endsWith(`.${authservId}`)) break;
    results = clauses;
    if (clauses.some(([verdict = ""]) => /^(dkim|dmarc|spf)=|^none$/.test(verdict))) break;
  }
  return results;
}

/** The words of each clause, without comments and quoted strings, where a server repeats what the sender chose. */
function clausesOf(header: string): string[][] {
  let bare = "";
  let depth = 0;
  let quoted = false;
  for (const [char] of header.matchAll(/\\?./gs)) {
    if (char === '"' && depth === 0) quoted = !quoted;
    else if (quoted) continue;
    else if (char === "(") depth++;
    else if (char === ")") depth = Math.max(0, depth - 1);
    else if (depth === 0 && char.length === 1) bare += char;
  }
  return bare.split(";").map((clause) => clause.trim().split(/\s+/));
}
