import { resolve } from "node:path";
import type { Command } from "commander";
import { JSON_OPTION, positiveInteger } from "../arguments.ts";
import { locate, withStore } from "../context.ts";
import { note, printData } from "../output.ts";

interface ServeOptions {
  host?: string;
  port?: number;
  config?: string;
}

function serveArguments({ host, port, config }: ServeOptions): string[] {
  const given = { host, port, config: config && resolve(config) };
  return Object.entries(given).flatMap(([name, value]) => (value ? [`--${name}`, String(value)] : []));
}

export function register(program: Command): void {
  const gateway = program
    .command("gateway")
    .description("manage the background service for chat apps, schedules and memory");

  gateway
    .command("status", { isDefault: true })
    .description("show its health, channels, refused senders, queues and alerts")
    .option(...JSON_OPTION)
    .action((options: { json?: boolean }, command: Command) =>
      withStore(command, async ({ home, store }) => {
        const { Profiles } = await import("../../store/profile.ts");
        const { gatewayStatus, renderStatus } = await import("../service/status.ts");
        printData(options, await gatewayStatus(store, new Profiles(home).get(store.profile)), renderStatus);
      }),
    );

  gateway
    .command("install")
    .description("run `athar serve` now and at each login, with systemd or launchd")
    .option("--host <host>", "as for `athar serve`")
    .option("--port <port>", "as for `athar serve`", positiveInteger)
    .option("--config <file>", "as for `athar serve`")
    .action(async (options: ServeOptions, command: Command) => {
      const { installService } = await import("../service/install.ts");
      note(await installService(locate(command).home, serveArguments(options)));
    });

  gateway
    .command("uninstall")
    .description("stop the service and remove it; no data is deleted")
    .action(async (_options: unknown, command: Command) => {
      const { uninstallService } = await import("../service/install.ts");
      note(
        (await uninstallService(locate(command).home))
          ? "Stopped and removed the service."
          : "The service is not installed.",
      );
    });
}
