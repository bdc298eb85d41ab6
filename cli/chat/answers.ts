import type { ApprovalRequest } from "../../tools/approvals.ts";

/** What is typed for each scope. The first is the one shown. */
export const SCOPE_WORDS = {
  once: ["y", "yes", "1", "once"],
  session: ["2", "session"],
  always: ["3", "always"],
};

/** Answers by one key. They are not letters, because a letter may be the start of a message. */
export const ANSWER_KEYS = new Map([
  ["ctrl+o", "yes"],
  ["ctrl+x", "no"],
]);

/** The command that a line stands for under a request. Undefined for a message, such as "yes, but rename it". */
export function answerTo(request: ApprovalRequest, line: string): string | undefined {
  const typed = line.trim();
  const word = typed.toLowerCase();
  const scope = Object.entries(SCOPE_WORDS).find(([, words]) => words.includes(word))?.[0];
  if (scope) return `/approve ${request.id} ${scope}`;
  const denial = /^(?:no|n(?:[\s:,]+(.*))?)$/is.exec(typed);
  return denial ? `/deny ${request.id} ${denial[1] ?? ""}` : undefined;
}
