import type Sqlite from "better-sqlite3";
import type { CompiledQuery, DatabaseConnection, Driver, QueryResult, TransactionSettings } from "kysely";
import { LRUCache } from "lru-cache";
import { SCAN_MARK } from "../scan.ts";
import { explainFailure, whenNotBusy } from "./failures.ts";
import { GroupCommit } from "./group-commit.ts";
import type { Scanner } from "./scanner.ts";

interface Transaction {
  unlock(): void;
  /** Absent when it only reads. */
  durable?: Promise<void>;
}

interface Connection extends DatabaseConnection {
  transaction?: Transaction;
}

/** A Kysely driver whose transactions are savepoints inside a group commit. */
export class GroupCommitDriver implements Driver {
  private readonly commits: GroupCommit;
  private readonly statements: LRUCache<string, Sqlite.Statement>;

  constructor(
    private readonly db: Sqlite.Database,
    private readonly scannerIfNeeded: () => Scanner | undefined,
  ) {
    this.commits = new GroupCommit(db);
    this.statements = new LRUCache({ max: 500, memoMethod: (text) => db.prepare(text) });
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<Connection> {
    const connection: Connection = {
      executeQuery: <Row>(query: CompiledQuery) =>
        connection.transaction?.durable
          ? this.runWriting<Row>(query)
          : this.explained(
              connection.transaction ? whenNotBusy(() => this.run<Row>(query)) : this.runAlone<Row>(query),
            ),
      streamQuery: () => {
        throw new Error("Page through rows instead of streaming them: the connection is shared.");
      },
    };
    return connection;
  }

  async beginTransaction(connection: Connection, { accessMode }: TransactionSettings): Promise<void> {
    const since = performance.now();
    const unlock = await this.commits.lock();
    try {
      const batch = accessMode === "read only" ? undefined : await this.commits.join(since);
      this.statements.memo("SAVEPOINT work").run();
      connection.transaction = { unlock, durable: batch?.durable };
    } catch (error) {
      unlock();
      throw explainFailure(error, this.db.name);
    }
  }

  async commitTransaction(connection: Connection): Promise<void> {
    const durable = connection.transaction?.durable;
    this.leave(connection, ["RELEASE work"]);
    if (durable) await this.explained(durable);
  }

  async rollbackTransaction(connection: Connection): Promise<void> {
    this.leave(connection, ["ROLLBACK TO work", "RELEASE work"]);
  }

  async releaseConnection(): Promise<void> {}

  async destroy(): Promise<void> {
    await this.commits.flush();
  }

  private leave(connection: Connection, statements: string[]): void {
    const { transaction } = connection;
    if (!transaction) return;
    connection.transaction = undefined;
    try {
      if (this.db.inTransaction) for (const text of statements) this.statements.memo(text).run();
    } finally {
      transaction.unlock();
    }
  }

  /** The write lock is held, so there is nobody to wait for. */
  private async runWriting<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    try {
      // Otherwise the rest of a transaction that SQLite gave up would commit by itself.
      this.commits.assertOpen();
      return this.run<Row>(query);
    } catch (error) {
      throw explainFailure(error, this.db.name);
    }
  }

  private async runAlone<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    const scanner = query.sql.endsWith(SCAN_MARK) && this.scannerIfNeeded();
    if (scanner) {
      // Like any other read, it must see the writes that were made before it and not awaited.
      await this.commits.flush();
      return { rows: (await scanner.read(query)) as Row[] };
    }
    const since = performance.now();
    const unlock = await this.commits.lock();
    let durable: Promise<void> | undefined;
    let result: QueryResult<Row>;
    try {
      const { readonly } = await whenNotBusy(() => this.statements.memo(query.sql));
      if (!readonly) ({ durable } = await this.commits.join(since));
      result = await whenNotBusy(() => this.run<Row>(query));
    } finally {
      unlock();
    }
    await durable;
    return result;
  }

  private run<Row>({ sql, parameters }: CompiledQuery): QueryResult<Row> {
    const statement = this.statements.memo(sql);
    if (statement.reader) return { rows: statement.all(parameters) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }

  private explained<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      throw explainFailure(error, this.db.name);
    });
  }
}
