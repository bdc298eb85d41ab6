import type { Fact } from "../../store/facts.ts";
import type { Profile } from "../../store/profile.ts";
import type { Store } from "../../store/store.ts";
import { redactorFor } from "../../traces/redact.ts";
import { flattened } from "../excerpt.ts";
import { claimsOf, contains, sameStatement } from "./evidence.ts";
import { MemoryFile, type MemoryFileName, memoryFiles } from "./file.ts";

export const MAX_FACT_LENGTH = 300;

/** Secrets as people say them, which have no shape for the redactor to know. */
const SPOKEN_SECRET =
  /(?<!\p{L})(?:pass(?:word|phrase|code)|pin|cvv|token|secret|(?:api|private|access) key|(?:seed|recovery) phrase|passwort|contraseña|mot de passe)(?: (?:code|for|to|of|on) ?[^:=]{0,60}?)?(?: (?:is|ist|es|est) |\s*[:=])|пароль|كلم[ةه] (?:ال)?(?:مرور|سر)|密码|パスワード|(?:\d[ -]?){15}/iu;

/** A fact whose evidence the caller has checked. */
export interface Proposal {
  text: string;
  file: MemoryFileName;
  quote: string;
  saidAt: number;
  /** The line that it contradicts. */
  replaces?: string;
}

export type Verdict = "saved" | "duplicate" | "secret" | "size" | "full" | "outdated";

/** The reasons that lie in the words alone. */
export function objectionTo(profile: Profile, text: string): "secret" | "size" | undefined {
  const fact = flattened(text);
  if (fact.length === 0 || fact.length > MAX_FACT_LENGTH) return "size";
  if (redactorFor(profile).text(fact) !== fact || SPOKEN_SECRET.test(fact)) return "secret";
  return undefined;
}

/** Decides on one fact, and if it passes adds it to its file and records its source. */
export async function learn(
  store: Store,
  profile: Profile,
  sessionId: string,
  proposal: Proposal,
): Promise<Verdict> {
  const objection = objectionTo(profile, proposal.text);
  if (objection) return objection;
  const text = flattened(proposal.text).replace(/^(?:[-*+]\s+|#+ )+/, "");

  return store.transaction(async (inside) => {
    await inside.facts.lock();
    const standing = await inside.facts.standing();
    const lines = memoryFiles(profile.folder).flatMap((file) =>
      file.statements().map((statement) => ({ file, statement, source: standing.get(statement) })),
    );
    if (lines.some(({ statement }) => sameStatement(statement, text))) return "duplicate";

    const onFile = new Set<string | null>(lines.map(({ statement }) => statement));
    const withdrawn = (await inside.facts.ofSession(sessionId)).filter((fact) => !onFile.has(fact.text));
    if (withdrawn.some((fact) => sameOccasion(fact, proposal))) return "outdated";

    // A line with no source is a person's, and stays even when it is contradicted.
    const { replaces } = proposal;
    const replaced = lines.find(
      ({ statement, source }) => source && replaces && sameStatement(statement, replaces),
    );
    if (replaced?.source && replaced.source.said_at > proposal.saidAt) return "outdated";

    const file = new MemoryFile(profile.folder, proposal.file);
    const cost = (statement: string): number => `\n- ${statement}`.length;
    const freed = replaced?.file.name === file.name ? cost(replaced.statement) : 0;
    if (cost(text) > file.room() + freed) return "full";

    await inside.facts.add({ session_id: sessionId, text, quote: proposal.quote, said_at: proposal.saidAt });
    if (replaced) await inside.facts.retire(replaced.statement);
    // The files come last, since a failure rolls back only the rows.
    file.append(text);
    replaced?.file.remove(new Set([replaced.statement]));
    return "saved";
  });
}

/** Whether the proposal rests on words that already gave a fact, and not on the user's saying them again. */
function sameOccasion(fact: Fact, { quote, saidAt }: Proposal): boolean {
  if (saidAt > fact.said_at) return false;
  const earlier = claimsOf(fact.quote);
  const shared = [...claimsOf(quote)].filter((claim) => earlier.has(claim));
  return contains(fact.quote, quote) || shared.length * 2 >= Math.max(earlier.size, 1);
}
