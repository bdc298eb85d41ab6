import type { ReactNode } from "react";
import { formatCount } from "../../traces/format.ts";
import type { Stats } from "../../traces/shapes.ts";
import { useRoute } from "../frame/route.ts";
import { withQuery } from "../http/request.ts";
import { useResource } from "../http/use-resource.ts";
import { Choice } from "../ui/choice.tsx";
import { PageHead } from "../ui/page-head.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ClearedAlerts, OpenAlerts } from "./alerts.tsx";
import { Breakdowns } from "./breakdowns.tsx";
import { DayTable } from "./day-table.tsx";
import { ToolRanking } from "./tool-ranking.tsx";
import { Trends } from "./trends.tsx";

const PERIODS = { 7: "7 days", 14: "14 days", 30: "30 days", 90: "90 days" };
const PACE_MS = 30_000;

function turnsOf(stats: Stats): string {
  const apart = (["running", "waiting", "cancelled"] as const).filter((state) => stats[state] > 0);
  return [
    formatCount(stats.turns, "turn"),
    ...apart.map((state) => `${formatCount(stats[state])} ${state}`),
  ].join(" · ");
}

export function OverviewPage(): ReactNode {
  const { days = "14" } = useRoute().query;
  const stats = useResource<Stats>(withQuery("/v1/stats", { days }), PACE_MS);
  return (
    <div className="page">
      <PageHead title="Overview" about={stats.data ? turnsOf(stats.data) : "\u00a0"}>
        <Choice name="days" value={days} options={PERIODS} />
      </PageHead>
      <Loaded of={stats}>
        {(data) =>
          data.turns === 0 && data.cost.usd === 0 ? (
            <div className="card">
              <Empty title={`No turns in the last ${formatCount(data.days.length, "day")}`}>
                <a href="#/sessions/new">Start a chat</a>, or run <code>athar run "your question"</code>.
                Success, cost and latency then appear here.
              </Empty>
            </div>
          ) : (
            <>
              <OpenAlerts alerts={data.alerts} />
              <Trends stats={data} />
              <ToolRanking stats={data} />
              <Breakdowns stats={data} />
              <ClearedAlerts days={days} />
              <DayTable days={data.days} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}
