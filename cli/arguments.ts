import { InvalidArgumentError } from "commander";

export const JSON_OPTION = ["--json", "print JSON"] as const;

export function positiveInteger(text: string): number {
  const value = Number(text);
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError("Give a whole number above zero.");
}
