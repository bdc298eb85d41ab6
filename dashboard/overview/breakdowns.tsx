import type { ReactNode } from "react";
import type { Cost } from "../../store/cost.ts";
import type { StopReason } from "../../store/traces/tables.ts";
import { formatCount } from "../../traces/format.ts";
import type { Stats } from "../../traces/shapes.ts";
import { withQuery } from "../http/request.ts";
import { ENDINGS } from "../traces/outcome.tsx";
import { Card } from "../ui/card.tsx";
import { Money, sentence } from "../ui/values.tsx";
import { Meter } from "./meter.tsx";

const FEES = "Tool fees";

function Costs({ title, parts, total }: { title: string; parts: [string, Cost][]; total: Cost }): ReactNode {
  return (
    <Card title={title}>
      {parts.length === 0 && <p className="muted">No model was called.</p>}
      {parts.map(([name, cost]) => (
        <div key={name} className="share">
          <span className="clip">{name}</span>
          <Money cost={cost} />
          <Meter part={cost.usd ?? 0} whole={total.usd ?? 0} />
        </div>
      ))}
    </Card>
  );
}

export function Breakdowns({ stats }: { stats: Stats }): ReactNode {
  const endings = (Object.entries(stats.stop_reasons) as [StopReason, number][]).filter(
    ([, count]) => count > 0,
  );
  const models = stats.by_model.map(({ model, cost }): [string, Cost] => [model, cost]);
  if (stats.tool_fees.usd) models.push([FEES, stats.tool_fees]);
  return (
    <div className="thirds">
      <Card title="How turns ended">
        {endings.length === 0 && <p className="muted">None has ended yet.</p>}
        {endings.map(([reason, count]) => (
          <a
            key={reason}
            className="share"
            href={withQuery("#/traces", { stop_reason: reason, since: stats.from })}
            data-row
          >
            <span>{ENDINGS[reason].name}</span>
            <span>{formatCount(count)}</span>
            <Meter part={count} whole={stats.turns} tone={ENDINGS[reason].tone} />
          </a>
        ))}
      </Card>
      <Costs
        title="Cost by role"
        parts={stats.by_role.map(({ role, cost }) => [role === "tool" ? FEES : sentence(role), cost])}
        total={stats.cost}
      />
      <Costs title="Cost by model" parts={models} total={stats.cost} />
    </div>
  );
}
