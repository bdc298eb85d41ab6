/** `830 ms`, `18.3 s`, `4m 05s`, `2h 10m`. */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const [count, large, small] = seconds < 3600 ? [seconds, "m", "s"] : [Math.round(seconds / 60), "h", "m"];
  return `${Math.floor(count / 60)}${large} ${String(count % 60).padStart(2, "0")}${small}`;
}

/** Only all is `100%` and only none is `0%`. */
export function formatPercent(rate: number): string {
  const tenths = Math.round(rate * 1000);
  return `${(rate > 0 && rate < 1 ? Math.min(999, Math.max(1, tenths)) : tenths) / 10}%`;
}

export function formatCount(count: number, noun?: string): string {
  // toLocaleString would spend 20 ms loading locale data.
  const digits = String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
  return noun ? `${digits} ${noun}${count === 1 ? "" : "s"}` : digits;
}

/** At most `limit` characters from the start, never ending in half of a surrogate pair. */
export function head(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
