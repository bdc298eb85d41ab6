import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { LEASE_MS } from "../lease.ts";
import type { Signals } from "../signals.ts";
import type { Server } from "./server.ts";

const CHANNEL = "athar";
const RECONNECT_MS = 250;

/** A topic as a payload, which is limited in size and characters. Two that share a start only wake each other. */
function payloadOf(topic: string): string {
  return JSON.stringify(topic.slice(0, 500));
}

/** Signals within a process are immediate. Others go by LISTEN and NOTIFY, on one connection made at first need. */
export class PostgresSignals implements Signals {
  private readonly topics = new EventEmitter().setMaxListeners(0);
  readonly #pool: pg.Pool;
  private readonly unsent = new Set<string>();
  private client?: pg.PoolClient;
  private sending?: Promise<void>;
  private listeners = 0;
  private patrol?: NodeJS.Timeout;
  private isClosed = false;

  constructor(server: Server) {
    this.#pool = server.pool(1);
  }

  notify(topic: string): void {
    const payload = payloadOf(topic);
    this.topics.emit(payload);
    this.unsent.add(payload);
    this.sendSoon();
  }

  listen(topic: string, wake: () => void): () => void {
    const payload = payloadOf(topic);
    this.topics.on(payload, wake);
    if (this.listeners++ === 0) {
      // A process can die between its commit and its signal, and a connection can die without a word.
      this.patrol = setInterval(() => {
        // While the server is away, a listener that looked would only fail.
        if (this.client) this.wakeEveryone();
        this.sendSoon();
      }, LEASE_MS / 3);
    }
    if (!this.client) this.sendSoon();
    return () => {
      this.topics.off(payload, wake);
      if (--this.listeners === 0) clearInterval(this.patrol);
    };
  }

  /** Sends what is left first, since a command often ends straight after its write. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    clearInterval(this.patrol);
    await this.sending;
    this.hangUp();
    await this.#pool.end();
  }

  private wakeEveryone(): void {
    for (const payload of this.topics.eventNames()) this.topics.emit(payload);
  }

  private sendSoon(): void {
    if (!this.isClosed) this.sending ??= this.sendAll();
  }

  /** What is signalled during one round trip shares the next. */
  private async sendAll(): Promise<void> {
    do {
      try {
        await this.send();
      } catch {
        this.hangUp();
        if (this.isClosed) break;
        await sleep(RECONNECT_MS);
      }
    } while (this.unsent.size > 0 || (!this.client && !this.isClosed));
    this.sending = undefined;
  }

  private async send(): Promise<void> {
    const client = await (this.client ?? this.connect());
    const payloads = [...this.unsent];
    this.unsent.clear();
    const text = `select pg_notify('${CHANNEL}', payload) from unnest($1::text[]) payload`;
    socketOf(client).ref();
    await client.query({ name: "notify", text, values: [payloads] });
    socketOf(client).unref();
  }

  private async connect(): Promise<pg.PoolClient> {
    const client = await this.#pool.connect();
    this.client = client;
    client.on("error", () => {
      if (this.client !== client) return;
      this.hangUp();
      this.sendSoon();
    });
    // Signals need no fsync, and waiting for one would hold up every other sender.
    await client.query(`set synchronous_commit = off; listen ${CHANNEL}`);
    const { rows } = await client.query("select pg_backend_pid() as own");
    client.on("notification", ({ processId, payload = "" }) => {
      if (processId !== rows[0].own) this.topics.emit(payload);
    });
    // Whatever was signalled while nobody listened is lost.
    this.wakeEveryone();
    return client;
  }

  private hangUp(): void {
    this.client?.release(true);
    this.client = undefined;
  }
}

/** An idle connection must not keep the process alive. */
function socketOf(client: pg.PoolClient): { ref(): void; unref(): void } {
  return client as pg.PoolClient & { ref(): void; unref(): void };
}
