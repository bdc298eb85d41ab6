import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/**
 * A search uses synchronous file calls, which cost a fraction of the asynchronous ones, and gives way to
 * other work between short slices: `if (pace.due) await pace.rest()`.
 */
export class Pace {
  private readonly started = performance.now();
  private sliceStarted = this.started;

  constructor(readonly signal: AbortSignal) {}

  get due(): boolean {
    return performance.now() - this.sliceStarted > SLICE_MS;
  }

  get elapsedMs(): number {
    return performance.now() - this.started;
  }

  async rest(): Promise<void> {
    await setImmediate();
    this.signal.throwIfAborted();
    this.sliceStarted = performance.now();
  }
}
