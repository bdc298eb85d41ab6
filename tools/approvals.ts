import type { Call, GrantScope } from "../store/calls.ts";
import { ConflictError } from "../store/errors.ts";
import type { Sender } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { revealed } from "./visible.ts";

export type Decision = { type: "approve"; scope?: GrantScope } | { type: "reject"; message?: string };

/** A request as every surface shows it. `preview` and `scopes` are safe to display; `args` is raw. */
export interface ApprovalRequest {
  id: string;
  session_id: string;
  trace_id: string;
  tool: string;
  args: Record<string, unknown>;
  /** What will happen: the command and folder, or a diff. */
  preview: string;
  /** The scopes on offer, `once` first, each with exactly what it would cover. */
  scopes: { scope: GrantScope; covers: string }[];
  created_at: string;
}

export function describeRequest(call: Call): ApprovalRequest {
  const { needs, preview, scopes, workspace } = call.review;
  const actions = needs.map(({ description }) => description).join("; ");
  const covers: Record<GrantScope, string> = {
    once: "this call only",
    session: `${actions}, until this session ends`,
    always: `${actions}, ${workspace ? `in ${workspace}` : "in sessions with no workspace"}, until revoked`,
  };
  return {
    id: call.id,
    session_id: call.session_id,
    trace_id: call.turn_id,
    tool: call.tool,
    args: call.args,
    preview: revealed(preview ?? JSON.stringify(call.args, null, 2)),
    scopes: scopes.map((scope) => ({ scope, covers: revealed(covers[scope]) })),
    created_at: new Date(call.created_at).toISOString(),
  };
}

/** How a request ended, for whoever comes too late: "approved by ann on cli". */
export function describeDecision(call: Call): string {
  if (!call.decided_by) return call.status === "denied" ? "withdrawn" : "allowed without asking";
  return `${call.scope ? "approved" : "denied"} by ${call.decided_by} on ${call.decided_on}`;
}

/**
 * The only way from `asked` to `allowed`. A scope that was not on offer counts as `once`.
 * @throws ConflictError for every answer but the first.
 */
export function recordDecision(store: Store, call: Call, decision: Decision, sender: Sender): Promise<Call> {
  const scope =
    decision.type === "approve" &&
    (call.review.scopes.find((offered) => offered === decision.scope) ?? "once");
  return store.transaction(async (inside) => {
    const decided = await inside.calls.move(call.id, "asked", {
      ...(scope ? { status: "allowed", authority: "person", scope } : { status: "denied", scope: null }),
      reason: decision.type === "reject" ? (decision.message ?? null) : null,
      decided_by: sender.by,
      decided_on: sender.surface,
      decided_at: Date.now(),
    });
    if (!decided) {
      throw new ConflictError(
        `That request was already ${describeDecision(await inside.calls.resolve(call.id))}.`,
      );
    }
    for (const { action, description } of scope && scope !== "once" ? decided.review.needs : []) {
      if (action === null) continue;
      await inside.grants.add({
        action,
        description,
        session_id: scope === "session" ? call.session_id : null,
        workspace: decided.review.workspace ?? "",
        granted_by: sender.by,
        granted_on: sender.surface,
      });
    }
    return decided;
  });
}
