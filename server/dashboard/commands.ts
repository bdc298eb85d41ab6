import * as z from "zod";
import { parseCommand, runCommand } from "../../sessions/commands/table.ts";
import { terminalVisitor, type Visitor } from "../../sessions/visitor.ts";
import { UsageError } from "../../store/errors.ts";
import type { Api } from "../api.ts";

/** These move a surface to another session. The page is no surface: its address names the session. */
const MOVING = new Set(["new", "reset", "switch", "attach", "detach", "exit"]);

const schema = {
  hide: true,
  params: z.object({ id: z.string() }),
  body: z.strictObject({ text: z.string() }),
};

/** Runs a line of the chat if it is a slash command. `reply` is null for an ordinary message. */
export function commandRoutes(app: Api): void {
  app.post("/dashboard/sessions/:id/command", { schema }, async ({ store, profile, keyId, params, body }) => {
    const { id, workspace } = await store.sessions.get(params.id);
    const command = parseCommand(body.text);
    if (!command) return { reply: null };
    if (MOVING.has(command.name)) {
      throw new UsageError(`Here, use “New chat” or the list of sessions in place of /${command.name}.`);
    }
    // A login has the terminal's standing: it is the owner's, and may see every session.
    const visitor: Visitor = { ...terminalVisitor(""), workspace, sessionId: id };
    const sender = { surface: "http", by: keyId };
    const { text, warning, failed } = await runCommand({ store, profile, visitor, sender }, command);
    if (failed) throw new UsageError(text);
    return { reply: warning ? `${text}\n${warning}` : text };
  });
}
