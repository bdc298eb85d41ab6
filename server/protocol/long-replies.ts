import { once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import type { WireEvent } from "../../runs/hosting/wire-stream.ts";
import { NotFoundError } from "../../store/errors.ts";

const HEARTBEAT_MS = 5_000;

/** Replies that stay open while a run works. Each is cut off when the server closes or its key is revoked. */
export class LongReplies {
  private readonly open = new Set<FastifyReply>();
  private closing = false;

  constructor(private readonly log: (line: string) => void) {}

  /** A cut connection, unlike an ended one, makes clients come back for the rest. */
  cutAll(): void {
    this.closing = true;
    for (const reply of this.open) reply.raw.destroy();
  }

  /** Calls `left` if the client goes before its reply is complete. The server's own shutdown does not count. */
  whenClientLeaves({ raw }: FastifyReply, left: () => Promise<unknown>): void {
    const closed = (): void => {
      if (!raw.writableEnded && !this.closing) left().catch((error: unknown) => this.log(String(error)));
    };
    if (raw.destroyed) closed();
    else raw.once("close", closed);
  }

  /** Sends server-sent events, taking the next batch only when the client has read the last. */
  async stream(
    reply: FastifyReply,
    batches: (gone: AbortSignal) => AsyncIterable<WireEvent[]>,
  ): Promise<void> {
    const { raw } = reply;
    this.begin(reply, "text/event-stream");
    const gone = this.keepAlive(reply, () => raw.write(": heartbeat\n\n"));
    try {
      for await (const batch of batches(gone)) {
        if (!raw.write(batch.map(frame).join(""))) await once(raw, "drain", { signal: gone });
        // A `values` event holds the whole history, and a quick reader would let them follow with no break.
        await nextTurn();
      }
      raw.end();
    } catch (error) {
      this.fail(reply, error, gone);
    }
  }

  /** Sends JSON text when it is ready. Until then, blank lines keep clients and proxies from timing out. */
  async json(reply: FastifyReply, text: (gone: AbortSignal) => Promise<string>): Promise<void> {
    const { raw } = reply;
    const gone = this.keepAlive(reply, () => {
      if (!raw.headersSent) this.begin(reply, "application/json");
      raw.write("\n");
    });
    try {
      const body = await text(gone);
      if (raw.headersSent) raw.end(body);
      else await reply.type("application/json").send(body);
    } catch (error) {
      if (!raw.headersSent && !gone.aborted) throw error;
      this.fail(reply, error, gone);
    }
  }

  private begin(reply: FastifyReply, type: string): void {
    reply.headers({ "content-type": type, "cache-control": "no-store", "x-accel-buffering": "no" }).hijack();
    reply.raw.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders).flushHeaders();
  }

  /** Returns a signal that aborts if the connection closes before the reply is complete. */
  private keepAlive(reply: FastifyReply, beat: () => void): AbortSignal {
    const { raw, request } = reply;
    const gone = new AbortController();
    if (raw.destroyed) return AbortSignal.abort();
    const heartbeat = setInterval(async () => {
      if (!raw.writableEnded && !raw.writableNeedDrain) beat();
      if (!(await request.store.keys.exists(request.keyId).catch(() => true))) raw.destroy();
    }, HEARTBEAT_MS);
    this.open.add(reply);
    raw.once("close", () => {
      clearInterval(heartbeat);
      this.open.delete(reply);
      if (!raw.writableEnded) gone.abort();
    });
    return gone.signal;
  }

  private fail(reply: FastifyReply, error: unknown, gone: AbortSignal): void {
    // Not found: the thread was deleted under its reader.
    if (!gone.aborted && !(error instanceof NotFoundError))
      this.log(`${reply.request.routeOptions.url} broke off: ${(error as Error).stack}`);
    reply.hijack().raw.destroy();
  }
}

function frame({ id, event, data }: WireEvent): string {
  // An event's name holds node names, and a line break in one would start another field.
  return `event: ${event.replace(/[\r\n]/g, " ")}\ndata: ${data}\n${id === undefined ? "" : `id: ${id}\n`}\n`;
}
