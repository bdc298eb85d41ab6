import type { Route } from "./route.ts";
import { bearer, versionFor } from "./wires/wire.ts";

const WAIT_MS = 5000;

type Entry = { id?: string; name?: string; supportedGenerationMethods?: string[] };

function requestFor(route: Route): [path: string, headers: Record<string, string | undefined>] {
  switch (route.api) {
    case "ollama":
      return ["/api/tags", bearer(route)];
    case "anthropic":
      return [
        `${versionFor(route, "v1")}/models?limit=1000`,
        { "x-api-key": route.key, "anthropic-version": "2023-06-01" },
      ];
    case "google":
      return [`${versionFor(route, "v1beta")}/models?pageSize=1000`, { "x-goog-api-key": route.key }];
    default:
      return ["/models", bearer(route)];
  }
}

/** The models that the route's server offers, to choose from. Empty if it will not say: a name can still be typed. */
export async function listModels(route: Route): Promise<string[]> {
  const [path, given] = requestFor(route);
  const headers = Object.entries(given).filter((header): header is [string, string] => Boolean(header[1]));
  try {
    const url = route.baseUrl.href.replace(/\/$/, "") + path;
    // A redirect would carry the key to another host.
    const response = await fetch(url, { headers, redirect: "error", signal: AbortSignal.timeout(WAIT_MS) });
    const { data, models } = (await response.json()) as { data?: Entry[]; models?: Entry[] };
    return (data ?? models ?? [])
      .filter((entry) => entry.supportedGenerationMethods?.includes("generateContent") ?? true)
      .flatMap(({ id, name }) => id ?? name?.replace(/^models\//, "") ?? []);
  } catch {
    return [];
  }
}
