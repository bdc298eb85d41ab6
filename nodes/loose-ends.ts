import type { BaseMessage } from "@langchain/core/messages";
import type { Lease } from "../store/lease.ts";
import type { Store } from "../store/store.ts";
import { resultOf } from "../tools/dispatch.ts";
import { ledgerId } from "../tools/gate.ts";
import { openCalls, resultMessage } from "./messages.ts";

/**
 * Results for the calls that a cancelled, failed or superseded turn left open. They come from the ledger, so
 * the model is never told that a call did not run when it did.
 */
export async function closeOpenCalls(
  store: Store,
  sessionId: string,
  messages: BaseMessage[],
  lease?: Lease,
): Promise<BaseMessage[]> {
  const open = openCalls(messages);
  if (!open) return [];
  const { message, calls } = open;
  await store.calls.withdraw(sessionId, "the user moved on without approving it", { lease });
  const rows = await store.calls.ofMessage(sessionId, message.id ?? "");
  // An approval that was not used ends with its turn, or a fork could still run the call.
  const lapsed = { status: "denied", result: { text: "Not run: the turn ended first." } } as const;
  for (const { id, status, authority } of rows)
    if (status === "allowed" && authority === "person") await store.calls.move(id, status, lapsed, lease);
  return calls.map((call) => {
    const row = rows.find(({ id }) => id === ledgerId(sessionId, message.id ?? "", call));
    return resultMessage(message, call, row?.status === "done", row ? resultOf(row) : { text: "Not run." });
  });
}
