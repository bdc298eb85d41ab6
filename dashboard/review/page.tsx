import { type ReactNode, useState } from "react";
import { formatCount } from "../../traces/format.ts";
import type { TraceSummary } from "../../traces/shapes.ts";
import { QUEUES } from "../../traces/vocabulary.ts";
import { useRoute } from "../frame/route.ts";
import { useResource } from "../http/use-resource.ts";
import { Answer, Facts } from "../traces/facts.tsx";
import { Choice } from "../ui/choice.tsx";
import { PageHead } from "../ui/page-head.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { FlagNote, MarkForm } from "./mark-form.tsx";

type Queue = (typeof QUEUES)[number];

const NAMES: Record<Queue, string> = { random: "Five at random", failures: "Failures", flagged: "Flagged" };

const WHEN_EMPTY: Record<Queue, string> = {
  random: "Finished turns that nobody has marked are drawn here.",
  failures: "Turns that end in an error, at a limit or unverified wait here until they are marked.",
  flagged: "Anyone can type /flag in the terminal or a channel to send the latest turn here.",
};

function Entry({ trace }: { trace: TraceSummary }): ReactNode {
  return (
    <article className="card entry">
      <div className="card-body">
        <h2 className="lines-2" dir="auto">
          <a href={`#/traces/${trace.id}`} data-row>
            {trace.question || "(no question)"}
          </a>
        </h2>
        <Facts trace={trace}>
          <span>{formatCount(trace.step_count, "step")}</span>
          <span className="mono clip">{trace.tools.join(", ")}</span>
        </Facts>
        <FlagNote trace={trace} />
        <div className="excerpt">
          <Answer trace={trace} />
        </div>
      </div>
      <footer>
        <MarkForm trace={trace} />
      </footer>
    </article>
  );
}

/** It is read once, so that a trace stays in place after it is marked and the mark can be undone. */
function Entries({ queue, more }: { queue: Queue; more(): void }): ReactNode {
  const traces = useResource<TraceSummary[]>(`/v1/review/${queue}?limit=20`, null);
  return (
    <Loaded of={traces}>
      {(entries) =>
        entries.length === 0 ? (
          <div className="card">
            <Empty title="Nothing to review">{WHEN_EMPTY[queue]}</Empty>
          </div>
        ) : (
          <>
            {entries.map((trace) => (
              <Entry key={trace.id} trace={trace} />
            ))}
            <div className="controls paging">
              <button type="button" onClick={more} data-row>
                {queue === "random" ? "Draw five more" : "Show those still unmarked"}
              </button>
            </div>
          </>
        )
      }
    </Loaded>
  );
}

export function ReviewPage(): ReactNode {
  const { query } = useRoute();
  const queue = QUEUES.find((name) => name === query.queue) ?? "random";
  const [round, setRound] = useState(0);
  return (
    <div className="page narrow">
      <PageHead title="Review" about="Read what the agent said, and name what went wrong">
        <Choice name="queue" value={queue} options={NAMES} />
      </PageHead>
      <Entries key={`${queue} ${round}`} queue={queue} more={() => setRound(round + 1)} />
    </div>
  );
}
