/** Money is counted in whole nano-dollars, so that sums are exact. */
export const NANOS_PER_USD = 1e9;

export function toNanos(usd: number): number {
  return Math.round(usd * NANOS_PER_USD);
}

/** A sum of ledger rows. The two counts are of requests whose cost is not all in `nanos`. */
export interface Tally {
  nanos: number;
  unpriced: number;
  unmeasured: number;
}

export interface Cost {
  /** Null when `unavailable`; a lower bound when `partial`. */
  usd: number | null;
  state: "complete" | "partial" | "unavailable";
  /** What kept it from being complete, such as "no price for 2 calls". */
  missing?: string;
}

export interface TurnCost {
  main: Cost;
  auxiliary: Cost;
  delegated: Cost;
  total: Cost;
  /** Some request of the turn is still in flight. */
  pending: boolean;
}

export interface SessionCost {
  total: Cost;
  /** Held for requests in flight, or that may have been billed, and so counted against the limits. */
  reservedUsd: number;
}

export function costOf(...tallies: Tally[]): Cost {
  const sum = (field: keyof Tally): number =>
    tallies.reduce((total, tally) => total + Number(tally[field]), 0);
  const usd = sum("nanos") / NANOS_PER_USD;
  const lack = (what: string, calls: number): string[] =>
    calls > 0 ? [`no ${what} for ${calls} call${calls === 1 ? "" : "s"}`] : [];
  const missing = [...lack("price", sum("unpriced")), ...lack("usage", sum("unmeasured"))].join(", ");
  if (!missing) return { usd, state: "complete" };
  return usd > 0 ? { usd, state: "partial", missing } : { usd: null, state: "unavailable", missing };
}

/** Cents, with more places for a small amount: only zero is `$0.00`. */
export function formatUsd(usd: number, round: (value: number) => number = Math.round): string {
  const nanos = usd > 0 ? Math.max(1, toNanos(usd)) : 0;
  const places = nanos === 0 ? 2 : Math.min(9, Math.max(2, 11 - String(nanos).length));
  const digits = (round(nanos / 10 ** (9 - places)) / 10 ** places).toFixed(places);
  return `$${digits.replace(/(\.\d\d+?)0+$/, "$1")}`;
}

/** `$0.42`, `at least $0.42` or `unavailable`. `short` writes `≥ $0.42`; `explained` adds what was missing. */
export function formatCost(cost: Cost, style: "plain" | "short" | "explained" = "plain"): string {
  const reason = style === "explained" && cost.missing ? ` (${cost.missing})` : "";
  if (cost.usd === null) return `unavailable${reason}`;
  if (cost.state === "complete") return formatUsd(cost.usd);
  return `${style === "short" ? "≥" : "at least"} ${formatUsd(cost.usd, Math.floor)}${reason}`;
}

/** The line after a turn. `working`: delegated workers are still active, though perhaps between requests. */
export function formatTurnCost(cost: TurnCost, working = false): string {
  const parts = (["main", "auxiliary", "delegated"] as const).map(
    (part) => `${part} ${formatCost(cost[part])}`,
  );
  const label = working || cost.pending ? "Estimated cost so far" : "Estimated cost";
  return `${label}: ${parts.join(" · ")} · total ${formatCost(cost.total, "explained")}`;
}

/** For the status line: `$0.42`, or with a session limit `$0.42 / $5.00 ($0.10 reserved)`. */
export function formatSessionCost({ total, reservedUsd }: SessionCost, limitUsd?: number): string {
  const spent = formatCost(total, "short");
  if (limitUsd === undefined) return spent;
  return `${spent} / ${formatUsd(limitUsd)}${reservedUsd > 0 ? ` (${formatUsd(reservedUsd)} reserved)` : ""}`;
}
