import { AIMessageChunk } from "@langchain/core/messages";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import type { StoredEvent } from "../../store/events.ts";
import type { Run } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import { followStored, isPacked, resultOf } from "../events.ts";
import { toWire } from "../wire.ts";

/** Events that are ready go out together, up to about this many characters. */
const BATCH_LENGTH = 64_000;

export interface WireEvent {
  id?: string | number;
  event: string;
  /** JSON text. */
  data: string;
}

export interface Joining {
  /** The last event that the client has. */
  after?: number;
  /** Narrows the modes that the run recorded. */
  modes?: string[];
  signal: AbortSignal;
}

function isAmong(event: string, modes: string[] | undefined): boolean {
  const [mode = event] = event.split(/[|/]/);
  if (!modes || mode === "metadata" || mode === "error") return true;
  return modes.includes(mode) || (mode === "messages" && modes.includes("messages-tuple"));
}

/** Adds up the stored pieces of each message, since `messages/partial` carries all of it so far. */
function accumulator(): (piece: string) => AIMessageChunk {
  const sums = new Map<unknown, AIMessageChunk>();
  return (text) => {
    const piece = new AIMessageChunk(JSON.parse(text));
    const sum = sums.get(piece.id)?.concat(piece) ?? piece;
    sums.set(piece.id, sum);
    return sum;
  };
}

/** A run's stream as the protocol sends it, in batches, down to its `end`. */
export async function* streamRun(store: Store, run: Run, joining: Joining): AsyncGenerator<WireEvent[]> {
  const recorded = run.request.stream_mode;
  const { after = -1, modes = recorded, signal } = joining;
  const packer = new Checkpointer(store);
  const accumulate = accumulator();

  async function textOf({ seq, event, data }: StoredEvent): Promise<string | undefined> {
    const partial = event === "messages/partial" && accumulate(data);
    if (seq <= after || !isAmong(event, modes)) return undefined;
    if (partial) return toWire([partial]);
    return isPacked(event) ? toWire(await packer.unpack(run.session_id, data)) : data;
  }

  // A client that comes back in the middle of a message needs the pieces that it had already seen.
  const pages = followStored(store, run.id, { after: recorded?.includes("messages") ? -1 : after, signal });
  let batch: WireEvent[] = [];
  try {
    let step = await pages.next();
    for (; !step.done; step = await pages.next()) {
      let length = 0;
      for (const stored of step.value.page) {
        const data = await textOf(stored);
        if (data === undefined) continue;
        batch.push({ id: stored.seq, event: stored.event, data });
        length += data.length;
        if (length < BATCH_LENGTH) continue;
        yield batch;
        [batch, length] = [[], 0];
      }
      if (batch.length > 0) yield batch;
      batch = [];
    }
    signal.throwIfAborted();
    // A run that was only waited for recorded no steps, but it has a result to give.
    const result = recorded?.length === 0 ? await resultOf(store, run) : undefined;
    if (result !== undefined) batch.push({ event: "values", data: toWire(result) });
    // A run that is gone was rolled back, or deleted with its thread.
    yield [
      ...batch,
      { event: "end", data: toWire({ run_id: run.id, status: step.value?.status ?? "interrupted" }) },
    ];
  } finally {
    await pages.return(undefined);
  }
}
