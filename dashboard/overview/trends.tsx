import { type ReactNode, useState } from "react";
import { formatUsd } from "../../store/cost.ts";
import { formatCount, formatPercent } from "../../traces/format.ts";
import type { Figures, Stats } from "../../traces/shapes.ts";
import { Money } from "../ui/values.tsx";
import { Chart, type Measure } from "./chart.tsx";
import { dayName, durationOrDash, rateOrDash } from "./figures.ts";

interface Trend extends Measure {
  title: string;
  headline(figures: Figures): ReactNode;
  detail(figures: Figures): string;
}

const TRENDS: Trend[] = [
  {
    title: "Success rate",
    headline: ({ success_rate }) => rateOrDash(success_rate),
    detail: ({ stop_reasons, finished }) =>
      `${formatCount(stop_reasons.answer)} of ${formatCount(finished)} answered`,
    value: ({ success_rate }) => success_rate,
    tick: formatPercent,
    most: 1,
  },
  {
    title: "Cost",
    headline: ({ cost }) => <Money cost={cost} />,
    detail: ({ cost, turns }) =>
      cost.missing ?? (turns > 0 ? `${formatUsd((cost.usd ?? 0) / turns)} a turn` : ""),
    value: ({ cost }) => cost.usd,
    tick: (usd) => formatUsd(usd),
    bars: { isPartial: ({ cost }) => cost.state !== "complete" },
  },
  {
    title: "p95 latency",
    headline: ({ p95_ms }) => durationOrDash(p95_ms),
    detail: ({ p50_ms }) => `median ${durationOrDash(p50_ms)}`,
    value: ({ p95_ms }) => p95_ms,
    tick: (ms) => `${ms / 1000} s`,
  },
];

/** Three charts by day. Pointing at a day puts its figures in all three headlines. */
export function Trends({ stats }: { stats: Stats }): ReactNode {
  const [pointed, setPointed] = useState<number | null>(null);
  const day = pointed === null ? undefined : stats.days[pointed];
  return (
    <div className="thirds">
      {TRENDS.map((trend) => (
        <section key={trend.title} className="card trend" aria-label={trend.title}>
          <h2>
            {trend.title}
            <span className="period">{day ? dayName(day.day) : `${stats.days.length} days`}</span>
          </h2>
          <p>
            <strong>{trend.headline(day ?? stats)}</strong>
            <span className="muted clip">{trend.detail(day ?? stats)}</span>
          </p>
          <Chart days={stats.days} measure={trend} onPoint={setPointed} />
        </section>
      ))}
    </div>
  );
}
