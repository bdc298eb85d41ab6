import { isCancel } from "@clack/prompts";

export class Cancelled extends Error {}

/** @throws Cancelled on Ctrl+C or Escape. */
export async function answer<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const value = await prompt;
  if (isCancel(value)) throw new Cancelled();
  return value as Exclude<T, symbol>;
}

export function required(value = ""): string | undefined {
  return value.trim() ? undefined : "This is needed.";
}
