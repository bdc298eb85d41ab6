import type { ReactNode } from "react";
import { formatCount } from "../../traces/format.ts";
import { send } from "../http/request.ts";
import { useResource } from "../http/use-resource.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, sentence, Time, type Tone } from "../ui/values.tsx";
import type { Finalization } from "./shapes.ts";

const TONES: Record<Finalization["status"], Tone> = {
  pending: "plain",
  running: "busy",
  done: "good",
  failed: "bad",
};
const LATEST = 8;

function Job({ job }: { job: Finalization }): ReactNode {
  const waits = job.status === "pending" ? "waits for the auxiliary model" : "";
  const result = job.status === "done" ? `learned ${formatCount(job.learned, "fact")}` : (job.error ?? waits);
  return (
    <div className="item">
      <Badge tone={TONES[job.status]}>{sentence(job.status)}</Badge>
      <p>
        <a className="mono" href={`#/sessions/${job.session_id}`}>
          {job.session_id.slice(0, 8)}
        </a>{" "}
        <span className="muted">{result}</span>
      </p>
      <span className="muted">
        <Time at={job.updated_at} />
      </span>
      {job.status === "failed" && (
        <ActionButton does={() => send("POST", `/v1/finalizations/${job.id}/retry`)}>Retry</ActionButton>
      )}
    </div>
  );
}

/** Failed jobs first, however old, and then the latest. */
export function Finalizations(): ReactNode {
  const latest = useResource<Finalization[]>(`/v1/finalizations?limit=${LATEST}`);
  const failed = useResource<Finalization[]>("/v1/finalizations?status=failed").data ?? [];
  const counts = Object.entries(useResource<Record<string, number>>("/v1/finalizations/counts").data ?? {});
  const tally = counts
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${formatCount(count)} ${status}`);
  return (
    <Card title="Finalization queue" aside={<span className="muted">{tally.join(" · ")}</span>} flush>
      <Loaded of={latest}>
        {(jobs) =>
          jobs.length === 0 ? (
            <Empty title="The queue is empty">
              When a session ends, it is read here for facts worth remembering.
            </Empty>
          ) : (
            [...failed, ...jobs.filter(({ id }) => !failed.some((job) => job.id === id))].map((job) => (
              <Job key={job.id} job={job} />
            ))
          )
        }
      </Loaded>
    </Card>
  );
}
