import { type Site, saying } from "./site.ts";

export interface RequestCase {
  request: string;
  body?: unknown;
}

/** `path` replaces the route's own, and `query` is added to it. */
interface Variant {
  path?: string;
  query?: string;
  body?: unknown;
}

const HI = saying("hi");
const LEAP_DAY = { ...HI, schedule: "0 0 29 2 *" };
const bodies = (...all: unknown[]): Variant[] => all.map((body) => ({ body }));
const queries = (...all: string[]): Variant[] => all.map((query) => ({ query }));

/**
 * A route that is not named here is asked once with no options. Filters that match nothing are the worst case.
 * The dashboard has no data routes of its own, and its pages' requests are among these.
 */
const VARIANTS: Record<string, Variant[]> = {
  "POST /assistants": bodies({ graph_id: "agent" }),
  "POST /assistants/{assistant_id}/latest": [
    { path: "/assistants/{assistant}/latest", body: { version: 1 } },
  ],
  "PATCH /assistants/{assistant_id}": [{ path: "/assistants/{assistant}", body: { name: "renamed" } }],
  "DELETE /assistants/{assistant_id}": [{ path: "/assistants/{assistant}", query: "delete_threads=true" }],
  "POST /threads/search": bodies(
    {},
    { limit: 100 },
    { metadata: { user: "u7" } },
    { metadata: { user: "absent" } },
    { status: "error" },
    { sort_by: "status" },
    { sort_by: "thread_id" },
    { ids: ["{session}"] },
    { offset: 1900 },
  ),
  "POST /threads/count": bodies({}, { metadata: { user: "u7" } }, { status: "error" }),
  "POST /threads/prune": bodies({ thread_ids: ["{spare}"] }),
  "DELETE /threads/{thread_id}": [{ path: "/threads/{spare}" }],
  "POST /threads/{thread_id}/state/checkpoint": bodies({ checkpoint: { checkpoint_id: "{checkpoint_id}" } }),
  "POST /threads/{thread_id}/runs": [{ path: "/threads/{spare}/runs", body: { ...HI, after_seconds: 3600 } }],
  "POST /threads/{thread_id}/runs/wait": [{ path: "/threads/{spare}/runs/wait", body: HI }],
  "POST /threads/{thread_id}/runs/stream": [{ path: "/threads/{spare}/runs/stream", body: HI }],
  "DELETE /threads/{thread_id}/runs/{run_id}": [{ path: "/threads/{spare}/runs/{spare_run}" }],
  "POST /threads/{thread_id}/runs/{run_id}/cancel": [{ path: "/threads/{spare}/runs/{pending_run}/cancel" }],
  "POST /threads/{thread_id}/runs/crons": bodies(LEAP_DAY),
  "POST /runs": bodies({ ...HI, after_seconds: 3600 }),
  "POST /runs/wait": bodies(HI),
  "POST /runs/stream": bodies(HI),
  "POST /runs/batch": bodies([{ ...HI, after_seconds: 3600 }]),
  "POST /runs/cancel": bodies({ status: "pending" }),
  "GET /runs/{run_id}/join": [{ path: "/runs/{stateless_run}/join" }],
  "GET /runs/{run_id}/stream": [{ path: "/runs/{stateless_run}/stream" }],
  "POST /runs/crons": bodies(LEAP_DAY),
  "PUT /store/items": bodies({ namespace: ["notes"], key: "{new}", value: {} }),
  "GET /store/items": queries("namespace=notes&key={item}"),
  "DELETE /store/items": bodies({ namespace: ["notes"], key: "{item}" }),
  "GET /v1/sessions": queries("", "workspace=/absent"),
  "DELETE /v1/sessions/{id}": [{ path: "/v1/sessions/{spare}" }],
  "POST /v1/sessions/recall": bodies({ query: "{words}" }),
  "POST /v1/sessions/{id}/compact": [{ path: "/v1/sessions/{spare}/compact" }],
  "POST /v1/sessions/{id}/end": [{ path: "/v1/sessions/{spare}/end" }],
  "POST /v1/sessions/{id}/resume": [{ path: "/v1/sessions/{failed}/resume" }],
  "POST /v1/surfaces/attach": bodies({ kind: "telegram", id: "{new}", session_id: "{spare}" }),
  "POST /v1/surfaces/detach": bodies({ kind: "telegram", id: "{chat}" }),
  "GET /v1/finalizations": queries("", "status=done", "status=failed"),
  "POST /v1/approvals/{id}": [{ path: "/v1/approvals/{approval}", body: { type: "reject" } }],
  "DELETE /v1/grants/{id}": [{ path: "/v1/grants/{grant}" }],
  "GET /v1/traces": queries(
    "",
    "q=absent",
    "tool=absent",
    "status=waiting",
    "min_ms=999999",
    "flagged=true",
    "category=loop",
    "session_id={session}",
  ),
  "GET /v1/traces/{id}/compare/{other}": [{ path: "/v1/traces/{trace}/compare/{trace}" }],
  "GET /v1/review/{queue}": ["random", "failures", "flagged"].map((queue) => ({
    path: `/v1/review/${queue}`,
  })),
  "PUT /v1/traces/{id}/mark": bodies({ category: "fine" }),
  "POST /v1/traces/{id}/replay": bodies({ from: 3 }),
  "GET /v1/stats": queries("", "days=30"),

  // The agent has no subgraph and refuses raw state; no job has failed; no channel is set up.
  "GET /assistants/{assistant_id}/subgraphs/{namespace}": [],
  "POST /threads/{thread_id}/state": [],
  "POST /v1/finalizations/{id}/retry": [],
  "GET /channels/{channel}/{profile}": [],
  "POST /channels/{channel}/{profile}": [],
  // It never ends, and is timed with the open streams.
  "GET /threads/{thread_id}/stream": [],
  // Timed as a command, since there is something to prune only once.
  "POST /v1/finalizations/prune": [],
};

/** From the server's OpenAPI document, so that a new route is timed without being listed. */
export async function requestCases(site: Site): Promise<RequestCase[]> {
  const { paths }: { paths: Record<string, object> } = await site.call("GET /openapi.json");
  return Object.entries(paths).flatMap(([route, operations]) =>
    Object.entries(operations).flatMap(([verb, { requestBody }]) => {
      const method = verb.toUpperCase();
      const ownPath = route.replace("{id}", route.startsWith("/v1/traces") ? "{trace}" : "{session}");
      return (VARIANTS[`${method} ${route}`] ?? [{}]).map(({ path = ownPath, query, body }) => ({
        request: `${method} ${path}${query ? `?${query}` : ""}`,
        body: body ?? (requestBody && {}),
      }));
    }),
  );
}

const TURN = { ...HI, assistant_id: "turn" };

/** What grows with one thread and not with the home. `{long}` has a thousand turns, 4.7 MB of text. */
export const LONG_THREAD_CASES: RequestCase[] = [
  { request: "GET /threads/{long}/state" },
  { request: "GET /threads/{long}/history" },
  { request: "POST /threads/{long}/runs/wait", body: TURN },
  { request: "POST /threads/{long}/runs/stream", body: TURN },
  { request: "POST /threads/{long}/copy" },
  { request: "GET /v1/sessions/{long}/messages" },
  { request: "DELETE /threads/{long}" },
];
