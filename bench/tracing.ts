import { randomUUID } from "node:crypto";
import { Home } from "../store/home.ts";
import { Profiles } from "../store/profile.ts";
import { Store } from "../store/store.ts";
import { redactorFor } from "../traces/redact.ts";
import { Trace } from "../traces/trace.ts";
import { cpuMs, interleave } from "./measure.ts";
import { figure, markdownTable } from "./report.ts";
import { Sandbox } from "./sandbox.ts";

const PAGE =
  "The server reads its options: a port, a host and a logger (see https://example.org/docs?page=2).\n";

/** What tracing adds to a turn. Reading traces is timed with the rest of a large home. */
export function measureTracing(): Promise<string> {
  return Sandbox.use(async (sandbox) => {
    const home = new Home(sandbox.env);
    const store = new Store(await home.openDatabase(), "default");
    sandbox.onClose(() => store.database.close());
    const profile = new Profiles(home).get("default");
    const { id: sessionId } = await store.sessions.create({ origin: "cli" });

    function recordTurn(): Promise<void> {
      const trace = new Trace(store, profile, { id: randomUUID(), sessionId });
      void trace.begin({ question: "Which options does the server take?", graphId: "agent" });
      trace.step({ type: "model", name: "executor", model: "a/b" }).finish();
      trace
        .step({ type: "tool", name: "read_file", arguments: { path: "a.md" } })
        .finish({ result: PAGE.repeat(40) });
      trace.step({ type: "model", name: "executor", model: "a/b" }).finish({ result: PAGE });
      return trace.end({ stopReason: "answer", answer: PAGE });
    }

    const megabyte = PAGE.repeat(1e6 / PAGE.length);
    const { record } = await interleave(301, { record: () => cpuMs(recordTurn) });
    const { redact } = await interleave(5, {
      redact: () => cpuMs(() => redactorFor(profile).text(megabyte)),
    });
    return markdownTable(
      ["Work", "CPU, ms"],
      [
        ["Recording a turn of three steps, redaction included", figure(record)],
        ["Redacting 1 MB of prose", figure(redact)],
      ],
    );
  });
}
