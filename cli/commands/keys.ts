import type { Command } from "commander";
import { age } from "../../sessions/labels.ts";
import { webhookSecret } from "../../store/webhook-secret.ts";
import { JSON_OPTION } from "../arguments.ts";
import { withStore } from "../context.ts";
import { note, printData, printList } from "../output.ts";

type Options = { json?: boolean; name?: string };

export function register(program: Command): void {
  const keys = program.command("keys").description("manage keys for the HTTP API; each opens one profile");

  keys
    .command("create")
    .description("make a key and print it, this once")
    .option("--name <name>", "what the key is for")
    .option(...JSON_OPTION)
    .action((options: Options, command: Command) =>
      withStore(command, async ({ store }) => {
        const made = await store.keys.create(options.name);
        printData(options, made, ({ key }) => key);
        if (!options.json)
          note(`Key ${made.id} opens the profile "${store.profile}". It cannot be shown again.`);
      }),
    );

  keys
    .command("list", { isDefault: true })
    .description("list the keys, without their secrets")
    .option(...JSON_OPTION)
    .action((options: Options, command: Command) =>
      withStore(command, async ({ store }) => {
        const stored = await store.keys.list();
        printList(
          options,
          stored.map((key) => ({ ...key, created_at: new Date(key.created_at).toISOString() })),
          { ID: (key) => key.id, CREATED: (key) => age(key.created_at), NAME: (key) => key.name ?? "" },
          "There are no keys. Make one with: athar keys create",
        );
      }),
    );

  keys
    .command("revoke <id>")
    .description("end a key at once")
    .option(...JSON_OPTION)
    .action((prefix: string, options: Options, command: Command) =>
      withStore(command, async ({ store }) => {
        printData(options, { id: await store.keys.revoke(prefix) }, ({ id }) => `Revoked key ${id}.`);
      }),
    );

  keys
    .command("webhook-secret")
    .description("print the secret with which run webhooks are signed")
    .option(...JSON_OPTION)
    .action((options: Options, command: Command) =>
      withStore(command, async ({ home, store }) => {
        printData(
          options,
          { secret: webhookSecret(home.profileFolder(store.profile)) },
          ({ secret }) => secret,
        );
      }),
    );
}
