import { UsageError } from "../../store/errors.ts";
import type { FoundMessage, StoredMessage } from "../../store/messages.ts";
import type { Store } from "../../store/store.ts";
import { searchTerms } from "../../store/terms.ts";
import { oneLine } from "../../tools/visible.ts";
import type { Redactor } from "../../traces/redact.ts";
import type { RecallScope } from "./scope.ts";

const MOST_MATCHES = 8;
const QUERY_LENGTH = 500;
const EXCERPT_LENGTH = 450;
/** A sentence, or as much of a long one as ends at a space. */
const PIECE = /[^\n.!?。؟]{0,150}(?:[\n.!?。؟]|$)|.{1,150}\s|.{1,150}/gsu;
/** How far past a question to look for its answer, with tool calls between. */
const ANSWER_WITHIN = 12;

export interface Match {
  session_id: string;
  title: string | null;
  role: string;
  created_at: string;
  text: string;
  /** How the assistant answered, when the match is the user's and the answer is no match itself. */
  answer?: string;
}

/** The part of a message where most of the query's terms meet. */
function excerpt(text: string, terms: ReadonlySet<string>): string {
  let best = { at: 0, found: 0 };
  if (text.length > EXCERPT_LENGTH) {
    for (const { 0: piece, index } of text.matchAll(PIECE)) {
      const found = new Set(searchTerms(piece).filter((term) => terms.has(term))).size;
      if (found > best.found) best = { at: index, found };
      if (found === terms.size) break;
    }
  }
  return (best.at > 0 ? "…" : "") + oneLine(text.slice(best.at), EXCERPT_LENGTH);
}

async function answerTo(store: Store, { session_id, seq }: FoundMessage): Promise<StoredMessage | undefined> {
  const later = await store.messages.list(session_id, { after: seq, limit: ANSWER_WITHIN });
  const nextTurn = later.findIndex(({ role }) => role === "user");
  return later
    .slice(0, nextTurn < 0 ? undefined : nextTurn)
    .findLast(({ role, text }) => role === "assistant" && text);
}

/** The best matches, as short excerpts with no secrets in them. */
export async function findMatches(
  store: Store,
  redactor: Redactor,
  query: string,
  scope: RecallScope,
): Promise<Match[]> {
  if (query.length > QUERY_LENGTH)
    throw new UsageError(`Search for a few keywords, up to ${QUERY_LENGTH} characters.`);
  const terms = new Set(searchTerms(query));
  const show = (text: string): string => excerpt(redactor.text(text), terms);
  const found = await store.messages.search({ ...scope, query, limit: MOST_MATCHES });

  const isFound = (sessionId: string, seq: number): boolean =>
    found.some((message) => message.session_id === sessionId && message.seq === seq);

  const matches: Match[] = [];
  for (const message of found) {
    const { session_id, role, created_at, text } = message;
    const title = (await store.sessions.find(session_id))?.title;
    const answer = role === "user" ? await answerTo(store, message) : undefined;
    matches.push({
      session_id,
      title: title ? redactor.text(title) : null,
      role,
      created_at: new Date(created_at).toISOString(),
      text: show(text),
      answer: answer && !isFound(session_id, answer.seq) ? show(answer.text) : undefined,
    });
  }
  return matches;
}
