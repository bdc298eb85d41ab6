import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { LEASE_MS } from "../store/lease.ts";

export { LEASE_MS };
export const HEARTBEAT_MS = LEASE_MS / 4;

const BOOT_ID = "/proc/sys/kernel/random/boot_id";

/** Where a process id means what it means here. Containers and cloned machines can share a host name, but not this. */
function processSpace(): string {
  if (!existsSync(BOOT_ID)) return `@${hostname()}`;
  const space = createHash("sha256").update(readFileSync(BOOT_ID)).update(readlinkSync("/proc/self/ns/pid"));
  return `_${space.digest("hex").slice(0, 8)}@${hostname()}`;
}

const HERE = processSpace();

/** Names a holder of leases, in a way that lets others on this machine see whether it still lives. */
export function newOwner(): string {
  return `${process.pid}:${randomBytes(4).toString("hex")}${HERE}`;
}

function isDeadHere(owner: string): boolean {
  if (!owner.endsWith(HERE)) return false;
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(Number.parseInt(owner, 10), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

export function isGone({ owner, lease_until }: { owner: string; lease_until: number | null }): boolean {
  return (lease_until ?? 0) < Date.now() || isDeadHere(owner);
}
