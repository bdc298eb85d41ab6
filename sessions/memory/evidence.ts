import { searchTerms } from "../../store/terms.ts";
import { flattened } from "../excerpt.ts";

/** What differs between "I use vim" and "The user uses vim". */
const SUBJECT = new Set(searchTerms("the a an user s i m my is am are المستخدم أنا пользователь я 用户 我"));
/** Words that a note may add to what was said without adding a claim. */
const FRAMING = new Set([
  ...SUBJECT,
  ...searchTerms(
    "me they their them he his she her it its we our be has have does do to of in on at as for with",
  ),
  ...searchTerms("and that this prefers likes wants uses should named called"),
]);
/** Words picked from more clauses than this could be made to say anything. */
const MOST_CLAUSES = 3;
const NEGATION =
  /(?<!\p{L})(?:not|no|never|cannot|without|nicht|kein\p{L}*|nie|pas|jamais|nunca|não|non|не|нет|لا|لست|ليس|لن|لم)(?!\p{L})|n['’]t(?!\p{L})|[不没别]/iu;
/** Addresses, paths and commands: a change of one character makes another. */
const LITERAL = /[\w~.:/@$%?=&#+-]+/g;
const URL_IN_TEXT = /https?:\/\/\S+/g;
const CLAUSE_END = /(?<=[.!?;,،؛؟])\s+|(?<=[。！？；，\n])/;

export function claimsOf(text: string): Set<string> {
  return new Set(searchTerms(text.replace(URL_IN_TEXT, " ")).filter((term) => !FRAMING.has(term)));
}

/** The same words, however a model changed their case, spacing or quotation marks in copying them. */
function comparable(text: string): string {
  return flattened(text.normalize("NFKC")).toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

export function contains(text: string, words: string): boolean {
  return comparable(text).includes(comparable(words));
}

export function sameStatement(a: string, b: string): boolean {
  const gist = (text: string): string =>
    [...searchTerms(text).filter((term) => !SUBJECT.has(term)), ...literalsOf(text)].join(" ");
  return comparable(a) === comparable(b) || (gist(a) !== "" && gist(a) === gist(b));
}

function literalsOf(text: string): string[] {
  const words = (text.match(LITERAL) ?? []).map((word) => word.slice(0, word.search(/(?<![.:?])[.:?]*$/)));
  return words.filter((word) => /[/@$+#]|\w\.\w/.test(word));
}

/** Whether `source` holds every number and address in the fact, and at least `share` of its other words. */
export function isGrounded(fact: string, source: string, share: number): boolean {
  const claims = [...claimsOf(fact)];
  const said = claimsOf(source);
  const missing = claims.filter((claim) => !said.has(claim));
  return (
    claims.length > 0 &&
    missing.length <= claims.length * (1 - share) &&
    !missing.some((claim) => /\d/.test(claim)) &&
    literalsOf(fact).every((literal) => contains(source, literal))
  );
}

/**
 * The clauses of what the user typed that say all that the fact says, or undefined. The agent that proposes it
 * may have read a hostile page, so this is strict: a wrong "no" costs only a question.
 */
export function supportingWords(fact: string, typed: string): string | undefined {
  if (!isGrounded(fact, typed, 1)) return undefined;
  const clauses = typed.split(CLAUSE_END).map((text) => ({ text, claims: claimsOf(text) }));
  const needed = claimsOf(fact);
  const chosen = new Set<(typeof clauses)[number]>();
  while (needed.size > 0) {
    const covered = clauses.map(({ claims }) => [...needed].filter((claim) => claims.has(claim)));
    const best = covered.reduce((most, claims) => (claims.length > most.length ? claims : most));
    const clause = clauses[covered.indexOf(best)];
    if (!clause || best.length === 0 || chosen.size === MOST_CLAUSES) return undefined;
    chosen.add(clause);
    for (const claim of best) needed.delete(claim);
  }
  const quote = flattened(clauses.flatMap((clause) => (chosen.has(clause) ? [clause.text] : [])).join(" "));
  return NEGATION.test(quote) === NEGATION.test(fact) ? quote : undefined;
}
