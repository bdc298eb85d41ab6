import { formatCost } from "../../store/cost.ts";
import { UsageError } from "../../store/errors.ts";
import type { Profile } from "../../store/profile.ts";
import type { Session } from "../../store/sessions.ts";
import { endSession } from "../finalization/end.ts";
import { createHandoff, redeemHandoff } from "../handoff.ts";
import { age, shortId, surfaceKinds } from "../labels.ts";
import { overviewsOf } from "../overview.ts";
import { attach, currentSession, findSession, startSession } from "../surfaces.ts";
import { visibleSession, visibleSessions } from "../visitor.ts";
import type { Handler } from "./command.ts";

const SESSIONS_LISTED = 15;

/** Where its next turn will work. */
export function folderOf(session: Session, profile: Profile): string | undefined {
  return session.origin === "cli" ? (session.workspace ?? undefined) : profile.config.gateway.workspace;
}

function arrival({ id, title, audience }: Session): string {
  const shared = audience === "owner" ? "" : " Memory is off in it, because it is open to others.";
  return `Now in session ${shortId(id)}${title ? `: "${title}"` : ""}.${shared}`;
}

export const listSessions: Handler = async ({ store, visitor }) => {
  const current = await currentSession(store, visitor);
  const sessions = await overviewsOf(store, await visibleSessions(store, visitor, SESSIONS_LISTED));
  const lines = sessions.map(({ id, title, updated_at, surfaces, cost }) => {
    const name = id === current.id ? `${shortId(id)} (current)` : shortId(id);
    // The title is last, so that one written right to left cannot reorder the rest.
    const parts = [
      name,
      age(updated_at),
      formatCost(cost, "short"),
      surfaceKinds(surfaces),
      title ?? "(empty)",
    ];
    return parts.filter(Boolean).join(" · ");
  });
  return { text: [...lines, "", "Move to one with /switch ID."].join("\n") };
};

export const switchSession: Handler = async ({ store, visitor }, id) => {
  const target = await visibleSession(store, visitor, id);
  return { text: arrival(await attach(store, visitor, target.id)) };
};

export const newSession: Handler = async ({ store, profile, visitor }) => {
  const old = await findSession(store, visitor.surface);
  const session = await startSession(store, visitor);
  const hasMoved = old && folderOf(old, profile) && folderOf(old, profile) !== folderOf(session, profile);
  const place = folderOf(session, profile) ? "It works in another folder" : "It has no folder";
  const back = hasMoved ? ` ${place}. To go back: /switch ${shortId(old.id)}` : "";
  return {
    text: `New session ${shortId(session.id)}.${back}`,
    warning: old && (await endSession(store, old.id, "new")),
  };
};

export const exit: Handler = async ({ store, visitor }) => {
  const { id } = await currentSession(store, visitor);
  const text = `Session ${shortId(id)} ended. It goes on from here when you come back.`;
  return { text, warning: await endSession(store, id, "exit"), exit: true };
};

export const handoff: Handler = async ({ store, visitor }) => {
  const session = await currentSession(store, visitor);
  if (visitor.audience === "group") {
    throw new UsageError(
      `Anyone here could use the code. In a direct message, send /switch ${shortId(session.id)} and then /handoff.`,
    );
  }
  const { code } = await createHandoff(store, session.id);
  return {
    text: `Handoff code: ${code}\nSend /attach ${code} from the other surface. It lasts ten minutes and works once, and whoever uses it can read and continue this conversation.`,
  };
};

export const attachByCode: Handler = async ({ store, visitor }, code) => ({
  text: arrival(await redeemHandoff(store, visitor, code)),
});

export const detach: Handler = async ({ store, visitor }) => {
  const { id } = await startSession(store, visitor);
  return { text: `Detached. New session ${shortId(id)}.` };
};
