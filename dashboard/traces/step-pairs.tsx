import type { ReactNode } from "react";
import type { StepPair, StepView, TraceView } from "../../traces/shapes.ts";
import { Empty } from "../ui/states.tsx";
import { StepDetail, StepFigures, StepName } from "./step.tsx";

interface Props {
  left: TraceView;
  right: TraceView;
  pairs: StepPair[];
  /** It starts open. */
  first: StepPair | null;
}

function Half({ step }: { step?: StepView }): ReactNode {
  if (!step) return <span className="half muted">not taken</span>;
  return (
    <span className="half">
      <StepName step={step} />
      <StepFigures step={step} />
    </span>
  );
}

export function StepPairs({ left, right, pairs, first }: Props): ReactNode {
  if (pairs.length === 0) return <Empty title="No steps to compare" />;
  const stepOf = ({ steps }: TraceView, n: number | null): StepView | undefined =>
    steps.find((step) => step.n === n);
  return pairs.map((pair) => {
    const [ours, theirs] = [stepOf(left, pair.left), stepOf(right, pair.right)];
    const isFirst = pair.left === first?.left && pair.right === first.right;
    const differs = pair.differs.filter((what) => what !== "presence");
    return (
      <details
        key={`${pair.left} ${pair.right}`}
        className={pair.differs.length > 0 ? "pair differs" : "pair"}
        open={isFirst}
      >
        <summary data-row>
          <Half step={ours} />
          <Half step={theirs} />
        </summary>
        {differs.length > 0 && <p className="muted small">Different {differs.join(", ")}</p>}
        <div className="halves">
          <div className="step-detail">{ours && <StepDetail step={ours} />}</div>
          <div className="step-detail">{theirs && <StepDetail step={theirs} />}</div>
        </div>
      </details>
    );
  });
}
