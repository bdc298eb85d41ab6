import { type ReactNode, useState } from "react";
import { withQuery } from "../http/request.ts";
import { useResource } from "../http/use-resource.ts";
import { Icon } from "../ui/icon.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Money, Time } from "../ui/values.tsx";
import type { Session } from "./shapes.ts";
import { SessionStatus, surfaceName } from "./status.tsx";

const PAGE = 40;

function Row({ session, current }: { session: Session; current: boolean }): ReactNode {
  const kinds = session.surfaces.length > 0 ? session.surfaces.map(({ kind }) => kind) : [session.origin];
  return (
    <a
      className="session-row"
      href={`#/sessions/${session.id}`}
      aria-current={current ? "page" : undefined}
      data-row
    >
      <span>
        <bdi className="clip">{session.title ?? "Untitled"}</bdi>
        <SessionStatus session={session} />
      </span>
      <span className="muted small">
        <span className="clip">
          {[...new Set(kinds)].map(surfaceName).join(", ")} · <Time at={session.updated_at} />
        </span>
        <Money cost={session.cost} />
      </span>
    </a>
  );
}

export function SessionList({ current }: { current?: string }): ReactNode {
  const [offset, setOffset] = useState(0);
  const sessions = useResource<Session[]>(withQuery("/v1/sessions", { limit: PAGE, offset }));
  return (
    <nav className="session-list" aria-label="Sessions">
      <header>
        <h1>
          <a href="#/sessions">Sessions</a>
        </h1>
        <a className="button" href="#/sessions/new">
          <Icon name="plus" /> New chat
        </a>
      </header>
      <div key={offset}>
        <Loaded of={sessions}>
          {(rows) => (
            <>
              {rows.length === 0 && (
                <Empty title="No sessions">
                  Chats from here, the terminal and channels are listed together.
                </Empty>
              )}
              {rows.map((session) => (
                <Row key={session.id} session={session} current={session.id === current} />
              ))}
              <div className="controls paging">
                {offset > 0 && (
                  <button type="button" onClick={() => setOffset(offset - PAGE)}>
                    Newer
                  </button>
                )}
                {rows.length === PAGE && (
                  <button type="button" onClick={() => setOffset(offset + PAGE)}>
                    Older
                  </button>
                )}
              </div>
            </>
          )}
        </Loaded>
      </div>
    </nav>
  );
}
