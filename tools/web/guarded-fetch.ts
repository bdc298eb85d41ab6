import { lookup } from "node:dns";
import type { LookupFunction } from "node:net";
import { Agent, fetch, type RequestInit, type Response } from "undici";
import { UsageError } from "../../store/errors.ts";
import { isListed, refusalOfAddresses, refusalOfUrl } from "./addresses.ts";

// The socket connects to the very addresses that were checked, so a name cannot change in between.
const lookupPublic: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, (error, found) => {
    if (error) return done(error, []);
    const refusal = refusalOfAddresses(host, found);
    done(refusal ? new UsageError(refusal) : null, found);
  });
};

// With autoSelectFamily, Node always asks `lookup` for a list.
const publicOnly = new Agent({ connect: { lookup: lookupPublic, autoSelectFamily: true } });
const anywhere = new Agent();

/**
 * `fetch` for an address that someone else chose. It returns a redirect instead of following it,
 * so that every hop comes through here.
 * @throws UsageError if the address is not public and `allowHosts` does not list its host.
 */
export async function guardedFetch(
  address: string | URL,
  init: RequestInit,
  allowHosts: readonly string[],
): Promise<Response> {
  const url = new URL(address);
  const refusal = refusalOfUrl(url, allowHosts);
  if (refusal) throw new UsageError(refusal);
  const dispatcher = isListed(url, allowHosts) ? anywhere : publicOnly;
  try {
    return await fetch(url, { ...init, dispatcher, redirect: "manual" });
  } catch (error) {
    throw error instanceof Error && error.cause instanceof UsageError ? error.cause : error;
  }
}
