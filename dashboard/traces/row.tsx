import type { ReactNode } from "react";
import { formatCount, formatDuration } from "../../traces/format.ts";
import type { TraceSummary } from "../../traces/shapes.ts";
import { Icon } from "../ui/icon.tsx";
import { Money, sentence, Time } from "../ui/values.tsx";
import { OutcomeBadge } from "./outcome.tsx";

export function TraceRow({ trace, href }: { trace: TraceSummary; href: string }): ReactNode {
  return (
    <a className="trace-row" href={href} data-row>
      <OutcomeBadge trace={trace} />
      <span className="question">
        <bdi className="clip">{trace.question || "(no question)"}</bdi>
        {trace.replay_of && (
          <span className="tag">
            <Icon name="replay" /> Replay
          </span>
        )}
        {trace.flag && (
          <span className="tag">
            <Icon name="flag" /> Flagged
          </span>
        )}
        {trace.mark && <span className="tag">{sentence(trace.mark.category)}</span>}
      </span>
      <span className="wide-only" title={trace.tools.join(", ")}>
        {formatCount(trace.step_count, "step")}
      </span>
      <span>{formatDuration(trace.duration_ms)}</span>
      <Money cost={trace.cost} />
      <Time at={trace.started_at} />
    </a>
  );
}
