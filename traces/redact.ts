import type { Profile } from "../store/profile.ts";
import { maskAssignments } from "./redact/assignments.ts";
import { configuredSecrets } from "./redact/configured.ts";
import { compactKey, isSecretKey } from "./redact/keys.ts";
import { compilePattern } from "./redact/patterns.ts";
import { MASK, maskShapes } from "./redact/shapes.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: that is what a colour code starts with.
const COLOUR_CODE = /\x1b\[[\d;]{0,20}m/g;
const MAX_DEPTH = 64;
/** Far more than a trace or a log line keeps, and little enough for the regular expression engine's stack. */
const MAX_LENGTH = 2 ** 20;
const LONGEST_SECRET = 4096;

/** The one place that takes secrets out of what goes to a trace, a log, an exporter or an error message. */
export class Redactor {
  private readonly keys: string[];
  private readonly patterns: RegExp[];

  /** With no arguments it knows the usual keys and token shapes, for use before a profile is read. */
  constructor(
    private readonly secrets: string[] = [],
    { keys, patterns }: Profile["config"]["redact"] = { keys: [], patterns: [] },
  ) {
    this.keys = keys.map(compactKey);
    this.patterns = patterns.map(compilePattern);
  }

  text(text: string): string {
    // The cut may halve a secret, so the end of what is left goes too.
    if (text.length > MAX_LENGTH) return `${this.text(text.slice(0, MAX_LENGTH)).slice(0, -LONGEST_SECRET)}…`;
    // A colour code between a key and its value would hide the one from the other.
    let masked = text.replace(COLOUR_CODE, "");
    for (const secret of this.secrets) masked = masked.replaceAll(secret, MASK);
    masked = maskAssignments(maskShapes(masked), (key) => this.isSecret(key));
    for (const pattern of this.patterns) masked = masked.replace(pattern, (match) => match && MASK);
    return masked;
  }

  /** A redacted copy that JSON can hold, whatever `value` is. */
  value(value: unknown): unknown {
    return this.copy(value, new Set());
  }

  private isSecret(key: string): boolean {
    return isSecretKey(key) || this.keys.some((own) => compactKey(key).endsWith(own));
  }

  private copy(value: unknown, ancestors: Set<object>): unknown {
    if (typeof value === "string") return this.text(value);
    if (typeof value === "number" || typeof value === "bigint") {
      const masked = this.text(String(value));
      return typeof value === "number" && masked === String(value) ? value : masked;
    }
    if (value === null || typeof value !== "object") return value;
    if (ancestors.has(value) || ancestors.size >= MAX_DEPTH) return "[nested too deeply]";
    ancestors.add(value);
    const copy = this.copyObject(value, ancestors);
    ancestors.delete(value);
    return copy;
  }

  private copyObject(value: object, ancestors: Set<object>): unknown {
    if (value instanceof Date) return value.toJSON();
    if (value instanceof URL) return this.text(value.href);
    if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`;
    if (Array.isArray(value) || value instanceof Set) {
      const items: unknown[] = [...value];
      return items.map((item, at) => (this.namesNext(items, at - 1) ? MASK : this.copy(item, ancestors)));
    }
    const entries = entriesOf(value);
    // The { name: "Authorization", value: "…" } of headers, forms and container environments.
    const labelled = entries.some(
      ([key, label]) =>
        (key === "name" || key === "key") && typeof label === "string" && this.isSecret(label),
    );
    return Object.fromEntries(
      entries.map(([key, item]) => [
        this.text(String(key)),
        this.isSecret(String(key)) || (labelled && key === "value") ? MASK : this.copy(item, ancestors),
      ]),
    );
  }

  /** Whether an item is the first half of `["--token", "…"]` or of the pair `["Cookie", "…"]`. */
  private namesNext(items: unknown[], at: number): boolean {
    const item = items[at];
    if (typeof item !== "string" || !/^[\w-]+$/.test(item)) return false;
    return (item.startsWith("--") || items.length === 2) && this.isSecret(item);
  }
}

function entriesOf(value: object): [unknown, unknown][] {
  if (value instanceof Map) return [...value];
  if (!(value instanceof Error)) return Object.entries(value);
  const { name, message, stack, cause } = value;
  return Object.entries({ ...value, name, message, stack, cause });
}

const redactors = new WeakMap<Profile, Redactor>();

export function redactorFor(profile: Profile): Redactor {
  const redactor = redactors.get(profile) ?? new Redactor(configuredSecrets(profile), profile.config.redact);
  redactors.set(profile, redactor);
  return redactor;
}
