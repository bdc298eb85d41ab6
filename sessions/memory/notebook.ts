import type { Profile } from "../../store/profile.ts";
import type { Store } from "../../store/store.ts";
import type { Notebook } from "../../tools/remember.ts";
import { ToolError } from "../../tools/tool.ts";
import { claimsOf, supportingWords } from "./evidence.ts";
import { learn, MAX_FACT_LENGTH, objectionTo, type Verdict } from "./learn.ts";

const REFUSALS: Record<Exclude<Verdict, "saved" | "duplicate">, string> = {
  secret: "Not saved: it looks like a secret, and memory is a plain file that goes into every prompt.",
  size: `Not saved: give one fact of 1 to ${MAX_FACT_LENGTH} characters.`,
  full: "Not saved: memory is full. Tell the user that `athar memory forget` or editing the file makes room.",
  outdated: "Not saved: the user has since withdrawn or changed this.",
};

/** What the `remember` tool writes through. */
export function notebookFor(store: Store, profile: Profile, sessionId: string): Notebook {
  return {
    isSupported({ fact, replaces }, typed) {
      const objection = objectionTo(profile, fact);
      if (objection) throw new ToolError(REFUSALS[objection]);
      // Or a harmless note could be used to remove one about something else.
      const related = !replaces || [...claimsOf(replaces)].some((claim) => claimsOf(fact).has(claim));
      return related && supportingWords(fact, typed) !== undefined;
    },

    async save({ fact, about, replaces }, typed) {
      // Read now, since a guest may have attached after the call was proposed.
      const { audience } = await store.sessions.get(sessionId);
      if (audience !== "owner")
        throw new ToolError("Not saved: memory is off in a session that others read.");
      const file = about === "user" ? "USER.md" : "MEMORY.md";
      const quote = supportingWords(fact, typed) ?? fact;
      const verdict = await learn(store, profile, sessionId, {
        text: fact,
        file,
        quote,
        replaces,
        saidAt: Date.now(),
      });
      if (verdict === "saved") return `Saved in ${file}.`;
      if (verdict === "duplicate") return "Already in memory.";
      throw new ToolError(REFUSALS[verdict]);
    },
  };
}
