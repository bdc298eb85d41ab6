import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { withDeadline } from "../../store/deadline.ts";

const forever = (signal: AbortSignal) => sleep(1e9, undefined, { signal });

test("work ends at its deadline or at a stop, says which, and leaves no listener", async () => {
  const stop = new AbortController();
  await expect(withDeadline(0.01, stop.signal, forever)).rejects.toThrow("it took more than 0.01 seconds");
  expect(getEventListeners(stop.signal, "abort")).toEqual([]);
  const stopped = withDeadline(1000, stop.signal, forever);
  stop.abort(new Error("cancelled"));
  await expect(stopped).rejects.toThrow(/^cancelled$/);
});
