import type { Profile } from "../../store/profile.ts";
import type { Destination } from "../../store/traces/tables.ts";

/** Each of these makes LangChain upload whole, unredacted runs by itself. */
const LANGCHAIN_SWITCHES = [
  "LANGSMITH_TRACING",
  "LANGSMITH_TRACING_V2",
  "LANGCHAIN_TRACING",
  "LANGCHAIN_TRACING_V2",
];
const OWN_SWITCH = "ATHAR_LANGSMITH_TRACING";

/**
 * Stops LangChain's own uploads, and lets the variables that asked for them turn on the redacted exporter
 * instead. Call it at start-up, and again after anything is loaded into the environment.
 */
export function takeOverLangSmith(env: NodeJS.ProcessEnv = process.env): void {
  for (const name of LANGCHAIN_SWITCHES) {
    if (env[name] === "true") env[OWN_SWITCH] = "true";
    delete env[name];
  }
}

export function otlpEndpoint(profile: Profile): string | undefined {
  if (profile.secret("OTEL_SDK_DISABLED")?.toLowerCase() === "true") return undefined;
  if (profile.secret("OTEL_TRACES_EXPORTER") === "none") return undefined;
  const base = profile.secret("OTEL_EXPORTER_OTLP_ENDPOINT");
  return (
    profile.secret("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") ?? (base && `${base.replace(/\/$/, "")}/v1/traces`)
  );
}

/** The exporters that the user has turned on. */
export function destinationsOf(profile: Profile): Destination[] {
  const switches = [...LANGCHAIN_SWITCHES, OWN_SWITCH];
  const inDotenv = switches.map((name) => profile.dotenv[name]).find(Boolean);
  const switchedOn = inDotenv
    ? inDotenv === "true"
    : switches.some((name) => profile.secret(name) === "true");
  const destinations: Destination[] = otlpEndpoint(profile) ? ["otlp"] : [];
  return (profile.config.langsmith.enabled ?? switchedOn) ? [...destinations, "langsmith"] : destinations;
}
