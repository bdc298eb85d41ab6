import { setTimeout as sleep } from "node:timers/promises";

/**
 * For one of many writes in a row: rests afterwards for as long as it took. SQLite keeps no queue for its write
 * lock, so another process could otherwise wait for the whole series.
 */
export async function givingWay<T>(write: Promise<T>): Promise<T> {
  const start = performance.now();
  const result = await write;
  await sleep(performance.now() - start);
  return result;
}
