import type { ReactNode } from "react";
import { formatCount } from "../../traces/format.ts";
import type { Stats } from "../../traces/shapes.ts";
import { DAY_MS, isoTime } from "../../traces/vocabulary.ts";
import { withQuery } from "../http/request.ts";
import { Money } from "../ui/values.tsx";
import { dayName, durationOrDash, rateOrDash } from "./figures.ts";

export function DayTable({ days }: { days: Stats["days"] }): ReactNode {
  return (
    <details className="card">
      <summary>Day by day</summary>
      <table className="figures">
        <thead>
          <tr>
            {["Day (UTC)", "Turns", "Success", "Cost", "p50", "p95"].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {days.toReversed().map(({ day, turns, success_rate, cost, p50_ms, p95_ms }) => (
            <tr key={day}>
              <td>
                <a
                  href={withQuery("#/traces", {
                    since: day,
                    until: isoTime(Date.parse(day) + DAY_MS).slice(0, 10),
                  })}
                  data-row
                >
                  {dayName(day)}
                </a>
              </td>
              <td>{formatCount(turns)}</td>
              <td>{rateOrDash(success_rate)}</td>
              <td>
                <Money cost={cost} />
              </td>
              <td>{durationOrDash(p50_ms)}</td>
              <td>{durationOrDash(p95_ms)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}
