import type { ReactNode } from "react";
import type { TraceSummary } from "../../traces/shapes.ts";
import { useRoute } from "../frame/route.ts";
import { withQuery } from "../http/request.ts";
import { useResource } from "../http/use-resource.ts";
import { Icon } from "../ui/icon.tsx";
import { PageHead } from "../ui/page-head.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Filters } from "./filters.tsx";
import { TraceRow } from "./row.tsx";

const PAGE = 50;

function NoTraces({ filtered, against }: { filtered: boolean; against?: string }): ReactNode {
  return filtered ? (
    <Empty title="No trace matches">
      Search looks at the question and the id.{" "}
      <a href={withQuery("#/traces", { against })}>Clear the filters</a>
    </Empty>
  ) : (
    <Empty title="No traces yet">
      Every turn leaves one. <a href="#/sessions/new">Start a chat</a>, or run{" "}
      <code>athar run "your question"</code>.
    </Empty>
  );
}

export function TraceListPage(): ReactNode {
  const { query } = useRoute();
  const { against, before, ...filter } = query;
  const traces = useResource<TraceSummary[]>(withQuery("/v1/traces", { ...filter, before, limit: PAGE }));
  const linkTo = (id: string): string => (against ? `#/traces/${against}/compare/${id}` : `#/traces/${id}`);
  const last = traces.data?.[PAGE - 1];
  return (
    <div className="page">
      <PageHead title="Traces" about="One for each turn, newest first" />
      {against && (
        <div className="notice busy">
          <Icon name="compare" />
          <p>
            Choose a trace to set beside <span className="mono">{against.slice(0, 8)}</span>.
          </p>
          <a href={`#/traces/${against}`}>Cancel</a>
        </div>
      )}
      <Filters filter={filter} />
      <Loaded of={traces}>
        {(rows) => (
          <div className="card" aria-busy={traces.stale}>
            {rows.length === 0 && (
              <NoTraces filtered={Object.keys(filter).length > 0 || !!before} against={against} />
            )}
            {rows.map(
              (trace) =>
                trace.id !== against && <TraceRow key={trace.id} trace={trace} href={linkTo(trace.id)} />,
            )}
          </div>
        )}
      </Loaded>
      <nav className="controls paging" aria-label="Paging" onClickCapture={() => scrollTo(0, 0)}>
        {before && (
          <a className="button" href={withQuery("#/traces", { ...query, before: undefined })}>
            Newest
          </a>
        )}
        {last && (
          <a className="button" href={withQuery("#/traces", { ...query, before: last.id })} data-row>
            Older
          </a>
        )}
      </nav>
    </div>
  );
}
