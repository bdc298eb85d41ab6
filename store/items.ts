import type { SelectQueryBuilder } from "kysely";
import { type JsonObject, matchesJson } from "./json-filter.ts";
import type { Page } from "./paging.ts";
import { SCAN } from "./scan.ts";
import { afterPrefix, Scoped } from "./scoped.ts";

export interface StoredItem {
  namespace: string[];
  key: string;
  value: JsonObject;
  createdAt: Date;
  updatedAt: Date;
}

interface ItemRow {
  profile: string;
  /** Each label followed by a full stop, which no label may hold, so that a prefix is a range. */
  namespace: string;
  key: string;
  value: string;
  ttl_ms: number | null;
  expires_at: number | null;
  created_at: number;
  updated_at: number;
}

interface Tables {
  items: ItemRow;
}

const joined = (labels: string[]): string => labels.map((label) => `${label}.`).join("");
const labelsOf = (namespace: string): string[] => namespace.split(".").slice(0, -1);

/** The long-term store that graphs and clients share, across threads. */
export class Items extends Scoped<Tables> {
  private under(prefix: string[]): SelectQueryBuilder<Tables, "items", object> {
    return this.sql
      .selectFrom("items")
      .where("profile", "=", this.profile)
      .where("namespace", ">=", joined(prefix))
      .where("namespace", "<", afterPrefix(joined(prefix)))
      .where((row) => row.or([row("expires_at", "is", null), row("expires_at", ">", Date.now())]));
  }

  /** An item with a time to live expires that long after it was last written or read. */
  async put(namespace: string[], key: string, value: JsonObject, ttlMs: number | null = null): Promise<void> {
    const now = Date.now();
    const fields = {
      value: JSON.stringify(value),
      ttl_ms: ttlMs,
      expires_at: ttlMs && now + ttlMs,
      updated_at: now,
    };
    await this.sql
      .insertInto("items")
      .values({ ...fields, profile: this.profile, namespace: joined(namespace), key, created_at: now })
      .onConflict((conflict) => conflict.columns(["profile", "namespace", "key"]).doUpdateSet(fields))
      .execute();
  }

  async find(namespace: string[], key: string, refresh = true): Promise<StoredItem | null> {
    const rows = await this.under(namespace)
      .selectAll()
      .where("namespace", "=", joined(namespace))
      .where("key", "=", key)
      .execute();
    return (await this.read(rows, refresh))[0] ?? null;
  }

  /** Oldest first. */
  async search(prefix: string[], filter: JsonObject, page: Page, refresh = true): Promise<StoredItem[]> {
    const rows = await this.under(prefix)
      .selectAll()
      .where(matchesJson(this.scope.database.dialect, "items.value", filter))
      .orderBy("created_at")
      .orderBy("namespace")
      .orderBy("key")
      .limit(page.limit)
      .offset(page.offset)
      .modifyEnd(SCAN)
      .execute();
    return this.read(rows, refresh);
  }

  async namespacesUnder(prefix: string[]): Promise<string[][]> {
    const rows = await this.under(prefix)
      .select("namespace")
      .distinct()
      .orderBy("namespace")
      .modifyEnd(SCAN)
      .execute();
    return rows.map((row) => labelsOf(row.namespace));
  }

  async delete(namespace: string[], key: string): Promise<void> {
    await this.sql
      .deleteFrom("items")
      .where("profile", "=", this.profile)
      .where("namespace", "=", joined(namespace))
      .where("key", "=", key)
      .execute();
  }

  async deleteExpired(): Promise<void> {
    await this.sql
      .deleteFrom("items")
      .where("profile", "=", this.profile)
      .where("expires_at", "<=", Date.now())
      .execute();
  }

  private async read(rows: ItemRow[], refresh: boolean): Promise<StoredItem[]> {
    const expiring = refresh ? rows.filter((row) => row.ttl_ms) : [];
    await Promise.all(
      expiring.map(({ namespace, key }) =>
        this.sql
          .updateTable("items")
          .set((row) => ({ expires_at: row("ttl_ms", "+", Date.now()) }))
          .where((row) => row.and({ profile: this.profile, namespace, key }))
          .execute(),
      ),
    );
    return rows.map((row) => ({
      namespace: labelsOf(row.namespace),
      key: row.key,
      value: JSON.parse(row.value),
      createdAt: new Date(row.created_at),
      updatedAt: new Date(row.updated_at),
    }));
  }
}
