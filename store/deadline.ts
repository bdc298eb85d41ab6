/**
 * Runs `work` with a signal that aborts when `stop` does or the time is up, and then throws why. On Node 20,
 * `AbortSignal.any` would not do: it lets a timeout signal be collected before it fires.
 */
export async function withDeadline<T>(
  seconds: number,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  stop.throwIfAborted();
  const either = new AbortController();
  const onStop = (): void => either.abort(stop.reason);
  const timer = setTimeout(
    () => either.abort(new Error(`it took more than ${seconds} seconds`)),
    seconds * 1000,
  );
  stop.addEventListener("abort", onStop);
  try {
    return await work(either.signal);
  } catch (error) {
    either.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", onStop);
  }
}
