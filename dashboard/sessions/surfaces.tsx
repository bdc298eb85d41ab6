import type { ReactNode } from "react";
import type { Surface } from "../../store/surfaces.ts";
import { send } from "../http/request.ts";
import { useResource } from "../http/use-resource.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { surfaceName } from "./status.tsx";

export function Surfaces(): ReactNode {
  const surfaces = useResource<(Surface & { session_id: string })[]>("/v1/surfaces");
  return (
    <Card title="Surfaces" aside={<span className="muted">Where each one's next message goes</span>} flush>
      <Loaded of={surfaces}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No surface is attached">
              A folder in the terminal, or a chat on a channel, appears here once used.
            </Empty>
          ) : (
            rows.map(({ kind, id, session_id }) => (
              <div key={`${kind} ${id}`} className="item">
                <p>
                  <strong>{surfaceName(kind)}</strong> <bdi className="mono muted">{id}</bdi>
                </p>
                <a href={`#/sessions/${session_id}`}>Session</a>
                <ActionButton does={() => send("POST", "/v1/surfaces/detach", { kind, id })}>
                  Detach
                </ActionButton>
              </div>
            ))
          )
        }
      </Loaded>
    </Card>
  );
}
