import type { RunnableConfig } from "@langchain/core/runnables";
import type { Checkpoint, SerializerProtocol } from "@langchain/langgraph-checkpoint";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { CompiledQuery, type Kysely, type RawBuilder, sql } from "kysely";
import type pg from "pg";
import type { Saver } from "../checkpoints/saver.ts";
import { SCHEMA } from "./server.ts";

const plainJson: SerializerProtocol = {
  dumpsTyped: async (tree) => ["json", Buffer.from(JSON.stringify(tree))],
  loadsTyped: async (_type, data) =>
    JSON.parse(typeof data === "string" ? data : new TextDecoder().decode(data)),
};

/** A transaction in the shape of a pool, so that a checkpoint commits with its lease check or not at all. */
function lend(transaction: Kysely<unknown>): pg.Pool {
  async function query(given: string | pg.QueryConfig, parameters?: unknown[]): Promise<{ rows: unknown[] }> {
    const { text, values = [] } = typeof given === "string" ? { text: given, values: parameters } : given;
    if (/^(BEGIN|COMMIT|ROLLBACK)$/.test(text)) return { rows: [] };
    return transaction.executeQuery(CompiledQuery.raw(text, values));
  }
  return { query, connect: async () => ({ query, release() {} }) } as unknown as pg.Pool;
}

function chosen(thread: string, checkpointIds?: string[]): RawBuilder<unknown> {
  return sql`thread_id = ${thread} ${checkpointIds ? sql`and checkpoint_id = any(${checkpointIds})` : sql``}`;
}

/**
 * PostgresSaver keeps channel values apart, by version, to share them between checkpoints. Ours are small references,
 * and two forks may give one version different values, so here they stay in their checkpoint, as text.
 */
export class TransactionSaver extends PostgresSaver implements Saver {
  constructor(private readonly transaction: Kysely<unknown>) {
    super(lend(transaction), plainJson, { schema: SCHEMA });
  }

  protected override async _dumpBlobs(): Promise<[]> {
    return [];
  }

  protected override _dumpCheckpoint({ channel_values, ...rest }: Checkpoint): Record<string, unknown> {
    return { ...rest, values: JSON.stringify(channel_values) };
  }

  /** The only blob is one that the saver makes up for a checkpoint of an old format. */
  protected override async _loadCheckpoint(
    stored: Omit<Checkpoint, "channel_values">,
    blobs: [Uint8Array, Uint8Array, Uint8Array][],
  ): Promise<Checkpoint> {
    const { values, ...rest } = stored as typeof stored & { values: string };
    return { ...rest, channel_values: { ...JSON.parse(values), ...(await this._loadBlobs(blobs)) } };
  }

  /** Hands the filter over as an object, which the driver encodes as it did the metadata. */
  protected override _searchWhere(
    config?: RunnableConfig,
    filter?: Record<string, unknown>,
    before?: RunnableConfig,
  ): [string, unknown[]] {
    const [where, parameters] = super._searchWhere(config, filter, before);
    return [
      where,
      parameters.map((parameter) => (filter && parameter === JSON.stringify(filter) ? filter : parameter)),
    ];
  }

  async copy(from: string, to: string, checkpointIds?: string[]): Promise<void> {
    for (const [table, columns] of [
      ["checkpoints", "checkpoint_ns, checkpoint_id, parent_checkpoint_id, checkpoint, metadata"],
      ["checkpoint_writes", "checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob"],
    ] as const) {
      await sql`
        insert into ${sql.table(table)} (thread_id, ${sql.raw(columns)})
        select ${to}, ${sql.raw(columns)} from ${sql.table(table)} where ${chosen(from, checkpointIds)}`.execute(
        this.transaction,
      );
    }
  }

  async remove(thread: string, checkpointIds: string[]): Promise<void> {
    await sql`delete from checkpoints where ${chosen(thread, checkpointIds)}`.execute(this.transaction);
    await this.removeWrites(thread, checkpointIds);
  }

  async removeWrites(thread: string, checkpointIds: string[]): Promise<void> {
    await sql`delete from checkpoint_writes where ${chosen(thread, checkpointIds)}`.execute(this.transaction);
  }
}
