import type { ReactNode } from "react";
import type { ApprovalRequest } from "../../tools/approvals.ts";
import { withQuery } from "../http/request.ts";
import { CALM_MS, LIVE_MS, useResource } from "../http/use-resource.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { ApprovalCard } from "./approval-card.tsx";

/** The calls that wait: all of the profile's, or `only` those of the session with that id. */
export function Approvals({ only }: { only?: string }): ReactNode {
  const path = withQuery("/v1/approvals", { session_id: only });
  const waiting = useResource<ApprovalRequest[]>(path, only ? LIVE_MS : CALM_MS);
  return (
    <Loaded of={waiting}>
      {(requests) =>
        requests.length === 0 && !only ? (
          <div className="card">
            <Empty title="Nothing needs your approval">
              A command or change that the agent may not make alone waits here.
            </Empty>
          </div>
        ) : (
          requests.map((request) => <ApprovalCard key={request.id} request={request} linked={!only} />)
        )
      }
    </Loaded>
  );
}
