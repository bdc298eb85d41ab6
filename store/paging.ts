import type { SelectQueryBuilder } from "kysely";
import { SCAN } from "./scan.ts";

export interface Page {
  limit: number;
  offset: number;
}

export interface SortedPage<Column extends string> extends Page {
  sortBy: Column;
  order: "asc" | "desc";
}

export async function countOf<Tables, Table extends keyof Tables>(
  query: SelectQueryBuilder<Tables, Table, unknown>,
): Promise<number> {
  const [row] = await query
    .clearSelect()
    .select(({ fn }) => fn.countAll().as("count"))
    .modifyEnd(SCAN)
    .execute();
  return Number((row as { count: unknown }).count);
}
