import pg from "pg";
import { LEASE_MS } from "../lease.ts";
import { labelOf } from "./address.ts";
import { explainFailure } from "./failures.ts";
import { decodeJson, decodeText } from "./text.ts";

/** Athar's tables keep to this schema, so the database can hold other things, another LangGraph's tables included. */
export const SCHEMA = "athar";

const { INT8, NUMERIC, TEXT, JSONB } = pg.types.builtins;
const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(INT8, Number);
TYPES.setTypeParser(NUMERIC, Number);
TYPES.setTypeParser(TEXT, decodeText);
TYPES.setTypeParser(JSONB, decodeJson);

const ANSWER_MS = 60_000;

/**
 * A frozen or cut-off process must lose its locks well before other processes lose their leases waiting for them.
 * Its queued requests give up sooner than its open transaction is ended, or each would hold the lock in turn.
 */
const TIMEOUTS = {
  idle_in_transaction_session_timeout: Math.ceil(LEASE_MS / 3),
  tcp_user_timeout: Math.ceil(LEASE_MS / 3),
  lock_timeout: Math.ceil(LEASE_MS / 10),
  statement_timeout: ANSWER_MS,
};

/** Every statement has an index. A plan that was kept while its table was small would go on reading all of it. */
const PLANNING = { enable_seqscan: "off", jit: "off" };

/** A PostgreSQL database, and how to connect to it. */
export class Server {
  readonly label: string;
  readonly #url: string;

  /** A `patient` one is for migrating and copying, which take as long as the data needs. */
  constructor(
    url: string,
    private readonly patient = false,
  ) {
    this.label = labelOf(url);
    this.#url = url;
  }

  pool(max: number): pg.Pool {
    const timeouts = this.patient ? { idle_in_transaction_session_timeout: 10 * ANSWER_MS } : TIMEOUTS;
    const settings = Object.entries({ search_path: SCHEMA, ...PLANNING, ...timeouts });
    const pool = new pg.Pool({
      connectionString: this.#url,
      fallback_application_name: "athar",
      types: TYPES,
      max,
      allowExitOnIdle: true,
      keepAlive: true,
      connectionTimeoutMillis: 15_000,
      idleTimeoutMillis: 60_000,
      query_timeout: this.patient ? undefined : ANSWER_MS + 5000,
      onConnect: (client) => {
        // A broken connection also fails its queries, which is where it is reported.
        client.on("error", () => {});
        return client.query(settings.map(([name, value]) => `set ${name} = ${value}`).join(";"));
      },
    });
    return pool.on("error", () => {});
  }

  explained<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      throw explainFailure(error, this.label);
    });
  }
}
