import type { IncomingHttpHeaders } from "node:http";
import { modelSetting, type Route } from "./route.ts";

interface Details {
  /** The HTTP status, or the one that an error inside a stream stands for. */
  status?: number;
  /** The provider's own codes for the error. */
  codes?: string;
  retryAfterMs?: number;
  /** The request cannot have been billed: it was never delivered, or was turned away. */
  unbilled?: boolean;
  /** Sending the same again cannot help. */
  lasting?: boolean;
}

/** Why one request gave no reply. The message completes "provider/model: …". */
export class Failure extends Error {
  constructor(
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }
}

const OVERFLOW =
  /context[ _](length|size|window|limit)|(prompt|input) (is )?too long|too many (input )?tokens|token count.*exceeds|(maximum|allowed|range of) (prompt|input) length|prompt exceeds max|reduce the length|exceeded model token limit|token limit exceeded|request_too_large/i;
const THROTTLED = /rate.?limit|throttl/i;
const NO_CREDIT = /insufficient_quota|credit balance|insufficient (balance|credits)/i;
const STALE_REASONING =
  /signature.{0,9}thinking|thinking.*cannot be modified|encrypted.content|thought.signature/i;
/** For an error inside a stream, by its type or code. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  invalid_prompt: 400,
  context_length_exceeded: 400,
  authentication_error: 401,
  permission_error: 403,
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
};
/** A gateway gave up waiting, while the model behind it may have gone on. */
const GATEWAY_TIMEOUTS = [504, 524];

interface ErrorBody {
  message?: unknown;
  type?: string;
  code?: unknown;
  metadata?: { raw?: string };
}

/** From the `error` member of a response or of an event. */
export function providerFailure(error: unknown, details: Details = {}): Failure {
  const {
    message,
    type = "",
    code,
    metadata,
  } = (typeof error === "object" && error ? error : { message: error }) as ErrorBody;
  const said = typeof message === "string" ? message : JSON.stringify(message ?? error);
  const ownStatus = typeof code === "number" && code >= 400 && code < 600 ? code : undefined;
  const status = details.status ?? ownStatus ?? STATUS_OF_TYPE[`${code}`] ?? STATUS_OF_TYPE[type];
  // Inside a stream there is no header to say it.
  const [, wait, unit] = /try again in ([\d.]+) ?(ms|s)/i.exec(said) ?? [];
  return new Failure([said, metadata?.raw].filter(Boolean).join(": "), {
    ...details,
    status,
    retryAfterMs: details.retryAfterMs ?? (wait ? Number(wait) * (unit === "ms" ? 1 : 1000) : undefined),
    codes: `${type} ${code}`,
  });
}

export function statusFailure(status: number, headers: IncomingHttpHeaders, body: string): Failure {
  const details = {
    status,
    retryAfterMs: retryAfter(headers, body),
    unbilled: !GATEWAY_TIMEOUTS.includes(status),
  };
  if (status < 400) return new Failure(`a redirect to ${headers.location?.split("?")[0]}`, details);
  try {
    const [parsed] = [JSON.parse(body)].flat();
    return providerFailure(parsed.error ?? parsed, details);
  } catch {
    return new Failure(body.trimStart().startsWith("<") ? "" : body, details);
  }
}

function retryAfter(headers: IncomingHttpHeaders, body: string): number | undefined {
  // Gemini says it in the body.
  const after = headers["retry-after"] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  const candidates = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Date.parse(after ?? "") - Date.now(),
  ];
  const wait = candidates.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

function says({ message, details }: Failure, pattern: RegExp): boolean {
  return pattern.test(`${message.slice(0, 2000)} ${details.codes}`);
}

export function isOverflow(failure: Failure): boolean {
  const { status } = failure.details;
  return status === 413 || (status !== 429 && says(failure, OVERFLOW) && !says(failure, THROTTLED));
}

/** The provider no longer accepts reasoning that it signed, as after a change of key. */
export function isStaleReasoning(failure: Failure): boolean {
  return failure.details.status === 400 && says(failure, STALE_REASONING);
}

export function isTransient(failure: Failure): boolean {
  const { status, lasting } = failure.details;
  if (lasting || says(failure, NO_CREDIT)) return false;
  // Groq's tool_use_failed is one bad sample.
  return !status || status >= 500 || [408, 409, 429].includes(status) || says(failure, /tool_use_failed/);
}

/** Learns from a refusal of one of our own fields. True if the next request will differ. */
export function adapt({ quirks }: Route, failure: Failure, outputTokens: number): boolean {
  if (failure.details.status !== 400 && failure.details.status !== 422) return false;
  const smaller = [8192, 4096].find((cap) => cap < outputTokens);
  if (quirks.streamOptions && says(failure, /stream_options/)) quirks.streamOptions = false;
  else if (!quirks.completionTokens && says(failure, /use 'max_completion_tokens'/i))
    quirks.completionTokens = true;
  else if (!quirks.reasoningRequired && says(failure, /reasoning_content.*(passed back|missing)/))
    quirks.reasoningRequired = true;
  else if (smaller && !says(failure, /budget_tokens/) && says(failure, /max_?(completion_|output_?)?tokens/i))
    quirks.outputCap = smaller;
  else return false;
  return true;
}

/** The cause and the cure on one line, with no key and no control character. */
export function explain(route: Route, failure: Failure): string {
  const { status } = failure.details;
  const hidden = route.key ? failure.message.replaceAll(route.key, "[key]") : failure.message;
  const said = hidden
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .slice(0, 400)
    .replace(/\.$/, "");
  const cause = status ? `HTTP ${status}${said && ` (${said})`}` : said;
  return `${route.name}: ${cause}. ${cureFor(route, failure)}`.trim();
}

function cureFor(route: Route, failure: Failure): string {
  const { status = 0, unbilled, lasting, retryAfterMs } = failure.details;
  const provider = `providers.${route.provider}`;
  if (isOverflow(failure)) {
    return `Shorten the input, or put the true window in config.yaml: ${modelSetting(route, "context_tokens: N")}`;
  }
  if (status === 401 || status === 403 || says(failure, /API key not valid/)) {
    return route.keyVariable
      ? `Check ${route.keyVariable} in the profile's .env or the environment.`
      : `It wants a key: athar config set ${provider}.api_key_env VARIABLE`;
  }
  if (status === 402 || says(failure, NO_CREDIT)) return "Add credit to the account.";
  if (route.api === "openai" && says(failure, /v1\/responses/))
    return `Run: athar config set ${provider}.api responses`;
  if (says(failure, /through HTTPS_PROXY/)) return "Check the proxy, or add the host to NO_PROXY.";
  if (status === 404 && route.api === "ollama") return `Fetch the model: ollama pull ${route.model}`;
  if (status === 404) return `Check the model's name, and ${provider}.base_url, which often ends in /v1.`;
  if (lasting || (status >= 300 && status < 400)) return `Check ${provider}.base_url.`;
  if (!status && unbilled)
    return `Check that the server is running and can be reached, and ${provider}.base_url.`;
  if (says(failure, /^silent/)) return `If the model is only slow, raise ${provider}.timeout_seconds.`;
  if (retryAfterMs) return `Try again in ${Math.ceil(retryAfterMs / 1000)} s.`;
  return isTransient(failure) ? "Try again later, or name another model under `fallbacks`." : "";
}
