import { randomBytes } from "node:crypto";
import { hostname } from "node:os";

/** How long a silent process keeps its runs and duties. */
export const LEASE_MS = Number(process.env.ATHAR_LEASE_MS) || 30_000;
export const HEARTBEAT_MS = LEASE_MS / 4;

/** Names a holder of leases, in a way that lets others on this machine see whether it still lives. */
export function newOwner(): string {
  return `${process.pid}:${randomBytes(4).toString("hex")}@${hostname()}`;
}

function isDeadHere(owner: string): boolean {
  if (!owner.endsWith(`@${hostname()}`)) return false;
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
