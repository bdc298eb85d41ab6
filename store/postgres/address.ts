import { UsageError } from "../errors.ts";

/** Where a URL points, without its user or password: the only form of it that may be shown. */
export function labelOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  // A raw "/", "?" or "#" in a password ends the host early, and would put the rest of the password in the label.
  const afterHost = parsed && (parsed.pathname || parsed.search) + parsed.hash;
  if (!parsed || !/^postgres(ql)?:$/.test(parsed.protocol) || afterHost?.includes("@")) {
    throw new UsageError(
      "ATHAR_DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE, with any / ? # @ or % in the password percent-encoded. Unset it to use SQLite.",
    );
  }
  return `${parsed.searchParams.get("host") ?? parsed.host}${parsed.pathname}`;
}
