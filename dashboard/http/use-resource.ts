import { useEffect, useEffectEvent, useState } from "react";
import { happenings, open, type RequestError } from "./request.ts";

export const LIVE_MS = 1000;
export const CALM_MS = 5000;

export interface Resource<T> {
  data?: T;
  error?: RequestError;
  /** `data` is still that of the previous path. */
  stale: boolean;
}

/** How long to wait before reading again. Null reads once, whatever else changes. */
type Pace<T> = number | null | ((data: T | undefined) => number);

/** Makes every resource on screen read again. */
export function refreshAll(): void {
  happenings.dispatchEvent(new Event("changed"));
}

/**
 * Keeps a GET's answer current while the tab is visible, and reads it at once when `version` changes.
 * A failure leaves the last answer in place.
 */
export function useResource<T>(path: string, pace: Pace<T> = CALM_MS, version = ""): Resource<T> {
  const [state, setState] = useState<{ path?: string; data?: T; error?: RequestError }>({});
  const delayAfter = useEffectEvent((data?: T) => (typeof pace === "function" ? pace(data) : pace));

  useEffect(() => {
    let reading = new AbortController();
    let timer: number | undefined;
    let last: { text: string; data: T } | undefined;

    async function read(): Promise<void> {
      clearTimeout(timer);
      reading.abort();
      reading = new AbortController();
      const { signal } = reading;
      try {
        const text = await (await open(path, { signal })).text();
        // The same answer keeps its identity, so that nothing is drawn again.
        if (text !== last?.text) last = { text, data: JSON.parse(text) };
        const { data } = last;
        setState((state) => (state.data === data && !state.error ? state : { path, data }));
      } catch (error) {
        if (signal.aborted) return;
        setState((state) => ({ ...(state.path === path && state), path, error: error as RequestError }));
      }
      const delay = delayAfter(last?.data);
      if (delay !== null && !signal.aborted) timer = window.setTimeout(readAgain, delay);
    }

    function readAgain(): void {
      if (!document.hidden && (!last || delayAfter(last.data) !== null)) void read();
    }

    void read();
    happenings.addEventListener("changed", readAgain);
    document.addEventListener("visibilitychange", readAgain);
    return () => {
      reading.abort();
      clearTimeout(timer);
      happenings.removeEventListener("changed", readAgain);
      document.removeEventListener("visibilitychange", readAgain);
    };
  }, [path, version]);

  return { data: state.data, error: state.error, stale: state.path !== path };
}
