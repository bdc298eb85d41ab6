import type { Command } from "commander";
import { UsageError } from "../../store/errors.ts";
import { JSON_OPTION } from "../arguments.ts";
import { withStore } from "../context.ts";
import { note, printData } from "../output.ts";

export function register(program: Command): void {
  program
    .command("dashboard")
    .description("print a one-time link that signs a browser in to the dashboard")
    .option("--url <url>", "where the browser reaches `athar serve`", "http://127.0.0.1:7420")
    .option(...JSON_OPTION)
    .action((options: { url: string; json?: boolean }, command: Command) =>
      withStore(command, async ({ store }) => {
        if (!/^https?:\/\//i.test(options.url) || !URL.canParse(options.url)) {
          throw new UsageError(
            `"${options.url}" is not a web address. Write it as: --url http://127.0.0.1:7420`,
          );
        }
        const { createDashboardLink, LINK_MINUTES } = await import("../../store/dashboard.ts");
        printData(options, await createDashboardLink(store, options.url), ({ url }) => url);
        if (options.json) return;
        note(
          `It opens the profile "${store.profile}", once, within ${LINK_MINUTES} minutes. \`athar serve\` must be running.`,
        );
      }),
    );
}
