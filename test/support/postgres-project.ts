import type { TestProject } from "vitest/node";
import { openPostgres } from "../../store/postgres/open.ts";
import { Cluster, createDatabase } from "./cluster.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** In the postgres project: its server, and a migrated database there for each test to copy. */
    postgres?: { url: string; template: string };
  }
}

export default async function setup(project: TestProject) {
  const cluster = await Cluster.create();
  try {
    const template = createDatabase(cluster.url);
    await (await openPostgres(template)).close();
    project.provide("postgres", { url: cluster.url, template: new URL(template).pathname.slice(1) });
  } catch (error) {
    await cluster.remove();
    throw error;
  }
  return () => cluster.remove();
}
