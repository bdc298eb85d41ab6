import type { Cost } from "../store/cost.ts";
import type { StoredMessage } from "../store/messages.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { Surface } from "../store/surfaces.ts";

type Shown = "id" | "title" | "status" | "origin" | "audience" | "workspace" | "model" | "parent_id";

/** A session as the terminal, the channels and HTTP show it. */
export interface SessionOverview extends Pick<Session, Shown> {
  surfaces: Surface[];
  /** With its delegated work and the sessions that it shares a compaction with: what the session limit counts. */
  cost: Cost;
  compacted: boolean;
  created_at: string;
  updated_at: string;
  ended_at: string | null;
}

export interface MessageView extends Pick<StoredMessage, "id" | "seq" | "role" | "text" | "tool"> {
  created_at: string;
}

export function viewOfMessage({ id, seq, role, text, tool, created_at }: StoredMessage): MessageView {
  return { id, seq, role, text, tool, created_at: isoTime(created_at) };
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export async function overviewsOf(store: Store, sessions: Session[]): Promise<SessionOverview[]> {
  const surfaces = new Map<string, Surface[]>(sessions.map(({ id }) => [id, []]));
  for (const { session_id, kind, id } of await store.surfaces.of(...surfaces.keys())) {
    surfaces.get(session_id)?.push({ kind, id });
  }
  const costs = await store.spend.ofEach(
    "session",
    sessions.map(({ lineage_id }) => lineage_id),
  );
  return sessions.map((session) => ({
    id: session.id,
    // A hosted graph's input need not be words.
    title: session.title ?? (session.metadata.graph_id ? `Thread of ${session.metadata.graph_id}` : null),
    status: session.status,
    origin: session.origin,
    audience: session.audience,
    workspace: session.workspace,
    model: session.model,
    parent_id: session.parent_id,
    surfaces: surfaces.get(session.id) ?? [],
    cost: costs.get(session.lineage_id) as Cost,
    compacted: Boolean(session.compaction?.summary),
    created_at: isoTime(session.created_at),
    updated_at: isoTime(session.updated_at),
    ended_at: session.ended_at === null ? null : isoTime(session.ended_at),
  }));
}

export async function overviewOf(store: Store, session: Session): Promise<SessionOverview> {
  return (await overviewsOf(store, [session]))[0] as SessionOverview;
}
