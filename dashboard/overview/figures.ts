import { formatDuration, formatPercent } from "../../traces/format.ts";

const dayFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export function dayName(day: string): string {
  return dayFormat.format(new Date(day));
}

export function rateOrDash(rate: number | null): string {
  return rate === null ? "–" : formatPercent(rate);
}

export function durationOrDash(ms: number | null): string {
  return ms === null ? "–" : formatDuration(ms);
}
