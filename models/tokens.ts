import { createHash } from "node:crypto";
import type { Role } from "./meter.ts";
import { factsOf } from "./price.ts";
import type { Prompt, PromptMessage } from "./prompt.ts";
import { type Chooser, OFFLINE, resolveRoute, routeName } from "./route.ts";

/** Room for what a provider adds by itself, such as its instructions for using tools. */
const PREAMBLE_TOKENS = 600;
const FRAME_TOKENS = 16;

/** The window of the model that plays `role`. The offline provider has no limit. */
export async function contextTokens(chooser: Chooser, role: Role): Promise<number> {
  const name = routeName(chooser, role);
  return name === OFFLINE ? Infinity : (await factsOf(resolveRoute(chooser.profile, name))).contextTokens;
}

function contentOf(message: PromptMessage): string {
  if (message.role !== "assistant") return message.text;
  return message.text + (message.toolCalls.length > 0 ? JSON.stringify(message.toolCalls) : "");
}

function frontOf({ system, tools }: Prompt): string {
  return system + JSON.stringify(tools);
}

/** A guess, a little high for prose. It counts bytes, because other scripts take more tokens than Latin. */
export function estimateTokens(prompt: Prompt): number {
  const texts = [frontOf(prompt), ...prompt.messages.map(contentOf)];
  return Math.ceil(texts.reduce((tokens, text) => tokens + 4 + Buffer.byteLength(text) / 3.5, 0));
}

/** Identifies a prompt as far as it has been added, so that a reply can be matched with what it answered. */
export class Prefix {
  private readonly hash = createHash("sha256");

  constructor(prompt: Prompt) {
    this.hash.update(frontOf(prompt));
  }

  /** Returns the text that stands for the message. */
  add(message: PromptMessage): string {
    const echoed = message.role === "assistant" ? JSON.stringify(message.echo?.data) : undefined;
    const content = contentOf(message) + (echoed ?? "");
    this.hash.update(`\0${message.role}\0`).update(content);
    return content;
  }

  digest(): string {
    return this.hash.copy().digest("base64url").slice(0, 16);
  }
}

/**
 * The most tokens that a prompt can be, for reserving money. No token is shorter than a byte, but that bound
 * is some four times too high. So where the prompt begins with one that this route has already counted, which
 * `digest` proves, only the rest is bounded by its bytes.
 */
export function boundTokens(prompt: Prompt, route: string): { tokens: number; digest: string } {
  const prefix = new Prefix(prompt);
  let tokens = PREAMBLE_TOKENS + Buffer.byteLength(frontOf(prompt));
  for (const message of prompt.messages) {
    const echo = message.role === "assistant" && message.echo?.route === route ? message.echo : undefined;
    if (echo?.prefixTokens && echo.prefix === prefix.digest()) tokens = Math.min(tokens, echo.prefixTokens);
    tokens += FRAME_TOKENS + Buffer.byteLength(prefix.add(message));
  }
  return { tokens, digest: prefix.digest() };
}
