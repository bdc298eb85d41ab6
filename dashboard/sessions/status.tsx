import type { ReactNode } from "react";
import { Badge, sentence, type Tone } from "../ui/values.tsx";
import type { Session } from "./shapes.ts";

const STATES: Record<Session["status"], [name: string, tone: Tone] | null> = {
  idle: null,
  busy: ["Working", "busy"],
  interrupted: ["Waiting", "warn"],
  error: ["Failed", "bad"],
};

const SURFACE_NAMES: Record<string, string> = {
  cli: "Terminal",
  http: "HTTP",
  whatsapp: "WhatsApp",
  cron: "Schedule",
};

export function surfaceName(kind: string): string {
  return SURFACE_NAMES[kind] ?? sentence(kind);
}

export function SessionStatus({ session }: { session: Session }): ReactNode {
  const state = STATES[session.status];
  return state && <Badge tone={state[1]}>{state[0]}</Badge>;
}
