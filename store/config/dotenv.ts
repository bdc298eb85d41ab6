import { parse } from "dotenv";
import { readTextIfPresent } from "../home.ts";

/** Not Node's `parseEnv`, which on Node 20 loses the variable after an indent or a line of spaces. */
export function parseDotenv(text: string): Record<string, string> {
  return parse(text);
}

export function readDotenvIfPresent(file: string): Record<string, string> | undefined {
  const text = readTextIfPresent(file);
  return text === undefined ? undefined : parseDotenv(text);
}
