import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useState } from "react";
import type { Progress } from "../../nodes/progress.ts";
import type { Plan } from "../../nodes/state.ts";
import { open } from "../http/request.ts";
import { LIVE_MS, refreshAll } from "../http/use-resource.ts";

/** What a run has shown so far that the stored transcript may not hold yet. */
export interface LiveTurn {
  /** By message id. */
  drafts: Record<string, string>;
  plan?: Plan;
  calls: { id: string; tool: string; args: object }[];
  notice?: string;
}

const NOTHING: LiveTurn = { drafts: {}, calls: [] };

function advance(turn: LiveTurn, event: Progress): LiveTurn {
  switch (event.type) {
    case "text": {
      const text = (turn.drafts[event.message_id] ?? "") + event.text;
      return { ...turn, drafts: { ...turn.drafts, [event.message_id]: text } };
    }
    case "discard":
      return { ...turn, drafts: { ...turn.drafts, [event.message_id]: "" } };
    case "plan":
      return { ...turn, plan: event.plan };
    case "tool_start":
      return { ...turn, calls: [...turn.calls, { id: event.call_id, tool: event.tool, args: event.args }] };
    case "tool_end":
      return { ...turn, calls: turn.calls.filter(({ id }) => id !== event.call_id) };
    case "notice":
      return { ...turn, notice: event.text };
    default:
      return turn;
  }
}

/** Reads a run's stream to its end, coming back for the rest whenever the connection breaks. */
async function follow(
  path: string,
  signal: AbortSignal,
  onProgress: (event: Progress) => void,
): Promise<void> {
  let last = "-1";
  while (!signal.aborted) {
    try {
      const { body } = await open(path, { signal, headers: { "last-event-id": last } });
      const events = body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      for (let next = await events?.read(); next?.value; next = await events?.read()) {
        const { id, event, data } = next.value;
        last = id ?? last;
        if (event === "end") return refreshAll();
        if (event === "custom") onProgress(Object(JSON.parse(data)));
      }
    } catch {
      // The chat's other requests already show a server that is down.
    }
    await new Promise((resume) => setTimeout(resume, LIVE_MS));
  }
}

/** Follows a run, from whichever surface it came. */
export function useLiveTurn(sessionId: string, runId: string | undefined): LiveTurn {
  const [turn, setTurn] = useState(NOTHING);
  useEffect(() => {
    if (!runId) return;
    const following = new AbortController();
    setTurn(NOTHING);
    void follow(`/threads/${sessionId}/runs/${runId}/stream?stream_mode=custom`, following.signal, (event) =>
      setTurn((before) => advance(before, event)),
    );
    return () => following.abort();
  }, [sessionId, runId]);
  return runId ? turn : NOTHING;
}
