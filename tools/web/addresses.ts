import type { LookupAddress } from "node:dns";
import ipaddr from "ipaddr.js";

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");

function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv4") return parsed.range() === "unicast";
  // An IPv6-only network reaches every IPv4 host through this prefix.
  if (parsed.match(NAT64)) return isPublic(parsed.toByteArray().slice(12).join("."));
  return parsed.match(GLOBAL_IPV6) && parsed.range() === "unicast";
}

/** Whether `web.allow_hosts` names this URL's host. An entry without a port stands for every port. */
export function isListed(url: URL, allowHosts: readonly string[]): boolean {
  return allowHosts.some((entry) => {
    const listed = new URL(`${url.protocol}//${entry}`);
    return /:\d+$/.test(entry) ? listed.host === url.host : listed.hostname === url.hostname;
  });
}

/** Why a name with these addresses may not be reached. One private address among them is enough. */
export function refusalOfAddresses(
  host: string,
  found: Pick<LookupAddress, "address">[],
): string | undefined {
  const refused = found.find(({ address }) => !isPublic(address));
  if (!refused) return undefined;
  return `${host} is not on the public internet (${refused.address}). To reach it, add it to web.allow_hosts in config.yaml.`;
}

/** Why a URL may not be fetched, as far as that shows before its name is resolved. */
export function refusalOfUrl(url: URL, allowHosts: readonly string[]): string | undefined {
  if (!/^https?:$/.test(url.protocol)) return "Only http:// and https:// addresses can be fetched.";
  if (url.username || url.password) return "An address with a user name or password in it is not fetched.";
  if (isListed(url, allowHosts)) return undefined;
  // URL has already turned decimal, octal and hexadecimal forms into dotted ones.
  const address = url.hostname.replace(/^\[|\]$/g, "");
  return ipaddr.isValid(address) ? refusalOfAddresses(url.host, [{ address }]) : undefined;
}
