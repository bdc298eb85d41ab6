/** Where the page keeps its half of the login. The other half is the cookie. */
export const PROOF = "athar-proof";

/** `signed-out`: the server no longer knows the login. `changed`: what is on screen may be stale. */
export const happenings = new EventTarget();

export class RequestError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** @throws RequestError with the server's own words. */
export async function open(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { "x-athar-proof": localStorage.getItem(PROOF) ?? "", ...init.headers };
  const response = await fetch(path, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new RequestError(0, "The server does not answer. Check that athar serve is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) happenings.dispatchEvent(new Event("signed-out"));
  const body = await response.json().catch(() => ({}));
  throw new RequestError(response.status, body.message ?? `The server answered ${response.status}.`);
}

export async function send<T>(
  method: "POST" | "PUT" | "DELETE",
  path: string,
  body: object = {},
): Promise<T> {
  const headers = { "content-type": "application/json" };
  return (await open(path, { method, headers, body: JSON.stringify(body) })).json();
}

/** Leaves out empty values. */
export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
