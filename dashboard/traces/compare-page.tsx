import type { ReactNode } from "react";
import type { Replay } from "../../runs/replay.ts";
import { formatCost } from "../../store/cost.ts";
import { formatCount, formatDuration } from "../../traces/format.ts";
import type { Comparison, TraceView } from "../../traces/shapes.ts";
import { useRoute } from "../frame/route.ts";
import { useResource } from "../http/use-resource.ts";
import { Approvals } from "../sessions/approvals.tsx";
import { Card } from "../ui/card.tsx";
import { Icon } from "../ui/icon.tsx";
import { PageHead } from "../ui/page-head.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Answer, Facts } from "./facts.tsx";
import { paceFor } from "./outcome.tsx";
import { StepPairs } from "./step-pairs.tsx";

type Compared = Comparison & { left: TraceView; right: TraceView; saved: Replay["saved"] | null };

function Side({ name, trace }: { name: string; trace: TraceView }): ReactNode {
  return (
    <Card title={name} aside={<a href={`#/traces/${trace.id}`}>Open trace</a>}>
      <strong className="lines-2" dir="auto">
        {trace.question}
      </strong>
      <Facts trace={trace} />
      <div className="excerpt">
        <Answer trace={trace} />
      </div>
    </Card>
  );
}

function SideBySide({ left, right, saved, steps, first_difference }: Compared): ReactNode {
  const isReplay = right.replay_of?.trace_id === left.id;
  const first = first_difference?.left ?? first_difference?.right;
  const verdict = first ? `They first differ at step ${first}` : "No step differs";
  return (
    <>
      {saved && saved.steps > 0 && (
        <div className="notice good">
          <Icon name="replay" />
          <p>
            Reused {formatCount(saved.steps, "step")}, which saved{" "}
            <strong>{saved.cost.usd === null ? "an unknown cost" : formatCost(saved.cost)}</strong> and{" "}
            <strong>{formatDuration(saved.duration_ms)}</strong>.
          </p>
        </div>
      )}
      {right.status === "waiting" && <Approvals only={right.session_id} />}
      <div className="halves">
        <Side name={isReplay ? "Original" : "First"} trace={left} />
        <Side name={isReplay ? "Replay" : "Second"} trace={right} />
      </div>
      <Card title="Step by step" aside={right.stop_reason && <span className="muted">{verdict}</span>} flush>
        <StepPairs left={left} right={right} pairs={steps} first={first_difference} />
      </Card>
    </>
  );
}

export function ComparePage({ left, right }: { left: string; right: string }): ReactNode {
  const compared = useResource<Compared>(`/v1/traces/${left}/compare/${right}`, (data) =>
    paceFor(data?.right),
  );
  // A replay has no trace until a worker takes it up.
  const isQueued = useRoute().query.queued && !compared.data && compared.error?.status === 404;
  return (
    <div className="page">
      <PageHead title="Side by side" back={{ to: `#/traces/${left}`, name: "Trace" }} />
      {isQueued ? (
        <Empty title="The replay is queued">It appears here as soon as it starts.</Empty>
      ) : (
        <Loaded of={compared}>{(data) => <SideBySide {...data} />}</Loaded>
      )}
    </div>
  );
}
