import { randomInt } from "node:crypto";
import { UsageError } from "../store/errors.ts";
import type { Session } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { attach } from "./surfaces.ts";
import type { Visitor } from "./visitor.ts";

const CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_LENGTH = 6;
const TEN_MINUTES = 600_000;
const MAX_WRONG_GUESSES = 5;

/** One message for every failure, so that a guesser learns nothing from it. */
const REFUSAL =
  "That code did not work. A code lasts ten minutes and works once, and five wrong tries lock you out for up to ten minutes. Get a new one with /handoff.";

export interface Handoff {
  code: string;
  expires_at: string;
}

export function createHandoff(store: Store, sessionId: string): Promise<Handoff> {
  const expiresAt = Date.now() + TEN_MINUTES;
  return store.transaction(async (inside) => {
    await inside.sessions.get(sessionId);
    let code: string;
    do {
      code = Array.from({ length: CODE_LENGTH }, () => CROCKFORD[randomInt(CROCKFORD.length)]).join("");
    } while (!(await inside.surfaces.addCode(code, sessionId, expiresAt)));
    return { code, expires_at: new Date(expiresAt).toISOString() };
  });
}

/** Forgives what people change when they copy a code by eye. */
function normalise(typed: string): string {
  return typed.normalize("NFKC").toUpperCase().replace(/[\s-]/g, "").replace(/O/g, "0").replace(/[IL]/g, "1");
}

/** Attaches the visitor to the code's session. A caller's transaction must outlive the refusal, which counts. */
export async function redeemHandoff(store: Store, visitor: Visitor, typed: string): Promise<Session> {
  const guesser = visitor.principal ?? "";
  const session = await store.transaction(async (inside) => {
    // Counted first and refunded on success, so that guesses sent at once cannot slip under the limit.
    if ((await inside.surfaces.countGuesses(guesser, 1, TEN_MINUTES)) > MAX_WRONG_GUESSES) return undefined;
    const sessionId = await inside.surfaces.takeCode(normalise(typed));
    if (!sessionId) return undefined;
    await inside.surfaces.countGuesses(guesser, -1, TEN_MINUTES);
    return attach(inside, visitor, sessionId);
  });
  if (!session) throw new UsageError(REFUSAL);
  return session;
}
