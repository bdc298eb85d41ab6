import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { afterAll, inject } from "vitest";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { openPostgres } from "../../store/postgres/open.ts";
import { IN_MEMORY, openSqlite } from "../../store/sqlite/open.ts";
import { Store } from "../../store/store.ts";
import { createDatabase } from "../support/cluster.ts";

/** The suite invents thread ids, so each gets its session first. */
class WithSessions extends Checkpointer {
  constructor(readonly store: Store) {
    super(store);
  }

  override async put(...args: Parameters<Checkpointer["put"]>) {
    const id = args[0].configurable?.thread_id;
    if (id) await this.store.sessions.createIfAbsent({ id, origin: "http" });
    return super.put(...args);
  }
}

// The suite works in hooks, where there is no temporary home. A new profile is as empty as a new database.
const postgres = inject("postgres");
const database = await (postgres
  ? openPostgres(createDatabase(postgres.url, postgres.template))
  : openSqlite(IN_MEMORY));
afterAll(() => database.close());

const initializer = {
  checkpointerName: "Athar's checkpointer",
  createCheckpointer: () => new WithSessions(new Store(database, crypto.randomUUID())),
};

validate(initializer);
deltaChannelHistoryTests(initializer);
