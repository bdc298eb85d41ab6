import type { ReactNode } from "react";
import type { AlertView } from "../../traces/shapes.ts";
import { withQuery } from "../http/request.ts";
import { useResource } from "../http/use-resource.ts";
import { Card } from "../ui/card.tsx";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/values.tsx";

function Samples({ alert }: { alert: AlertView }): ReactNode {
  return (
    <span className="samples">
      {alert.trace_ids.slice(0, 3).map((id) => (
        <a key={id} href={`#/traces/${id}`} title="A sample trace">
          {id.slice(0, 8)}
        </a>
      ))}
    </span>
  );
}

export function OpenAlerts({ alerts }: { alerts: AlertView[] }): ReactNode {
  if (alerts.length === 0) return null;
  return (
    <section className="alerts" aria-label="Alerts">
      {alerts.map((alert) => (
        <div key={alert.kind} className="notice warn">
          <Icon name="alert" />
          <p>{alert.message}</p>
          <Samples alert={alert} />
        </div>
      ))}
    </section>
  );
}

export function ClearedAlerts({ days }: { days: string }): ReactNode {
  const { data = [] } = useResource<AlertView[]>(withQuery("/v1/alerts", { days }), null);
  const cleared = data.filter(({ cleared_at }) => cleared_at !== null);
  if (cleared.length === 0) return null;
  return (
    <Card title="Cleared alerts" flush>
      {cleared.map((alert) => (
        <div key={alert.id} className="item">
          <p>{alert.message}</p>
          <Samples alert={alert} />
          <span className="muted">
            <Time at={alert.fired_at} />
          </span>
        </div>
      ))}
    </Card>
  );
}
