import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { MessageIndex } from "../store/message-index.ts";
import type { MessageSearch } from "../store/messages.ts";
import { openSqlite } from "../store/sqlite/open.ts";
import { Store } from "../store/store.ts";

const MESSAGES = Number(process.argv[2] ?? 1_000_000);
const PER_SESSION = 100;
const WORDS_PER_MESSAGE = 20;
const VOCABULARY = 50_000;

/** Word `1` is in most messages and word `50000` in a few dozen. Digits pass through `searchTerms` unchanged. */
const randomWord = (): string => String(Math.floor(VOCABULARY ** Math.random()));

/** Writes the rows directly: a million messages through a graph would take an hour. */
async function fill(store: Store, file: string): Promise<void> {
  const ids = Array.from({ length: MESSAGES / PER_SESSION }, (_, index) => `s${index}`);
  await Promise.all(
    ids.map((id, index) => store.sessions.create({ id, origin: "cli", workspace: `/w${index % 50}` })),
  );
  const index = new MessageIndex(store);
  const db = new Sqlite(file);
  const addHistory = db.prepare("insert into histories values (?, 'default', ?)");
  const addVersion = db.prepare("insert into message_versions values (?, ?, 1, ?)");
  const addMessage = db.prepare("insert into messages values (null, ?, ?, ?, ?, ?, null, 0)");
  const addTerms = db.prepare("insert into message_index (rowid, terms) values (last_insert_rowid(), ?)");
  for (const id of ids) {
    const labels = (await index.labelsOf(id)).join(" ");
    db.transaction(() => {
      addHistory.run(id, id);
      for (let seq = 1; seq <= PER_SESSION; seq++) {
        const content = Array.from({ length: WORDS_PER_MESSAGE }, randomWord).join(" ");
        addVersion.run(id, seq, JSON.stringify({ type: "human", fields: { content } }));
        addMessage.run(id, seq, `m${seq}`, seq, WORDS_PER_MESSAGE);
        addTerms.run(`${labels} ${content}`);
      }
    })();
  }
  db.close();
}

const words = (count: number, word: (rank: number) => number): string =>
  Array.from({ length: count }, (_, index) => word(index + 1)).join(" ");

const SEARCHES: Record<string, Omit<MessageSearch, "limit">> = {
  "the commonest word": { query: "1" },
  "12 common words": { query: words(12, (rank) => rank) },
  "12 words, common to rare": { query: words(12, (rank) => Math.floor(2.4 ** rank)) },
  "200 words": { query: words(200, (rank) => rank * 7) },
  "12 common words, one workspace": {
    query: words(12, (rank) => rank),
    workspace: "/w7",
    excludeSessionId: "s7",
  },
  "12 mixed words, one workspace": { query: words(12, (rank) => Math.floor(2.4 ** rank)), workspace: "/w7" },
  "12 common words, 200 sessions": {
    query: words(12, (rank) => rank),
    sessionIds: Array.from({ length: 200 }, (_, index) => `s${index * 3}`),
  },
};

const folder = mkdtempSync(join(tmpdir(), "athar-bench-"));
const file = join(folder, "athar.db");
const store = new Store(await openSqlite(file), "default");
try {
  await fill(store, file);
  await store.messages.search({ query: "warm up", limit: 10 });
  for (const [name, search] of Object.entries(SEARCHES)) {
    const start = process.cpuUsage();
    const found = await store.messages.search({ ...search, limit: 10 });
    const { user, system } = process.cpuUsage(start);
    console.log(`${name}: ${found.length} found in ${((user + system) / 1000).toFixed(0)} ms of CPU`);
  }
} finally {
  await store.database.close();
  rmSync(folder, { recursive: true });
}
