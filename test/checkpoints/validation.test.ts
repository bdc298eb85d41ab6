import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { IN_MEMORY, openSqlite } from "../../store/sqlite/open.ts";
import { Store } from "../../store/store.ts";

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

const initializer = {
  checkpointerName: "Athar's checkpointer",
  createCheckpointer: async () => new WithSessions(new Store(await openSqlite(IN_MEMORY), "default")),
  destroyCheckpointer: (checkpointer: WithSessions) => checkpointer.store.database.close(),
};

validate(initializer);
deltaChannelHistoryTests(initializer);
