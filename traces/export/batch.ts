import { createHash } from "node:crypto";
import type { Profile } from "../../store/profile.ts";
import type { TraceView } from "../shapes.ts";

/** The spans of one trace that are due: step numbers, and 0 for the turn itself. */
export interface DueTrace {
  trace: TraceView;
  traceparent: string | null;
  due: Set<number>;
}

/** Delivers a batch. `post` is a `fetch` that is bounded in time and rejects unless the answer is a success. */
export type Exporter = (profile: Profile, batch: DueTrace[], post: typeof fetch) => Promise<void>;

/** 32 hexadecimal digits that are the same on every try, so that a receiver can tell a span sent twice. */
export function stableId(...parts: (string | number | null)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

/** A turn that is resumed after it ended ends again, and a receiver keeps only the first span of an id. */
export function turnSpanId({ id, ended_at }: TraceView): string {
  return stableId(id, ended_at);
}

export function splitRoute(route: string): { provider?: string; model: string } {
  const slash = route.indexOf("/");
  return slash < 0 ? { model: route } : { provider: route.slice(0, slash), model: route.slice(slash + 1) };
}
