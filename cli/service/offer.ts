import { type CommonOptions, confirm, log } from "@clack/prompts";
import { messageOf } from "../../store/errors.ts";
import type { Home } from "../../store/home.ts";
import { installService, isServiceInstalled } from "./install.ts";
import { hasServiceManager } from "./managers.ts";

/** The step of `athar setup` that offers the service, channel or no channel. Returns whether it is now installed. */
export async function offerService(home: Home, io: CommonOptions = {}): Promise<boolean> {
  if (!hasServiceManager()) return false;
  if (isServiceInstalled(home)) return true;
  const message = "Run the gateway in the background? It serves chat apps and schedules, and updates memory.";
  if ((await confirm({ message, ...io })) !== true) return false;
  try {
    log.success(await installService(home, []), io);
    return true;
  } catch (error) {
    log.warn(messageOf(error), io);
    return false;
  }
}
