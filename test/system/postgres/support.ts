import pg from "pg";
import { inject, onTestFinished } from "vitest";
import { createDatabase, dropDatabase } from "../../support/cluster.ts";

/** The URL of a database with no tables yet. */
export function emptyDatabase() {
  const url = createDatabase(inject("postgres")?.url ?? "");
  onTestFinished(() => dropDatabase(url));
  return url;
}

/** Runs one statement from outside Athar, as an administrator would. */
export async function query(url: string | undefined, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  client.on("error", () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export const said = (content: string) => ({ input: { messages: [{ role: "user", content }] } });
export const APPROVE = { command: { resume: { decisions: [{ type: "approve" }] } } };
export const shellCall = (command: string) => ({ toolCalls: [{ name: "shell", args: { command } }] });
