import { UsageError } from "../../store/errors.ts";
import type { Store } from "../../store/store.ts";
import { contains } from "./evidence.ts";
import { memoryFiles } from "./file.ts";

/** Removes the line that holds `words`, whoever wrote it, and returns what went. Several go only with `all`. */
export function forget(store: Store, folder: string, words: string, all: boolean): Promise<string[]> {
  if (!words.trim()) throw new UsageError("Say what to forget: some words of a line in `athar memory show`.");
  return store.transaction(async (inside) => {
    await inside.facts.lock();
    const statements = new Set(memoryFiles(folder).flatMap((file) => file.statements()));
    const holding = [...statements].filter((statement) => contains(statement, words));
    const exact = holding.filter((statement) => contains(words, statement));
    const matches = all || exact.length === 0 ? holding : exact;
    if (matches.length > 1 && !all) {
      const list = matches.map((statement) => `- ${statement}`).join("\n");
      throw new UsageError(
        `${matches.length} lines match. Give more of one, or --all to forget them all:\n${list}`,
      );
    }
    await erase(inside, folder, matches);
    return matches;
  });
}

/** Removes the lines that were learned from a session and that nobody has edited since. Call it in a transaction. */
export async function unlearnSession(store: Store, folder: string, sessionId: string): Promise<string[]> {
  await store.facts.lock();
  const learned = (await store.facts.ofSession(sessionId)).flatMap(({ text }) => text ?? []);
  await erase(store, folder, learned);
  return learned;
}

async function erase(store: Store, folder: string, statements: string[]): Promise<void> {
  if (statements.length === 0) return;
  for (const statement of statements) {
    await store.facts.retire(statement);
    await store.facts.dropCopiesOf(statement);
  }
  for (const file of memoryFiles(folder)) file.remove(new Set(statements));
}
