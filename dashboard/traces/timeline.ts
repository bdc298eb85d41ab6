import type { StepView } from "../../traces/shapes.ts";

/** A longer gap between steps is a wait, for a person or a restart, and is cut out so that it dwarfs no bar. */
const PAUSE_MS = 3000;

export interface Bar {
  step: StepView;
  /** As fractions of the whole. */
  start: number;
  length: number;
  /** The wait that was cut out before this step, or 0. */
  paused_ms: number;
}

/** Places steps on one time axis. A step that has not ended lasts until `until`. */
export function timelineOf(steps: StepView[], until: number): Bar[] {
  const origin = Date.parse(steps[0]?.started_at ?? "");
  let [began, reached, cut] = [origin, origin, 0];
  const bars = steps.map((step) => {
    // Steps are in order, though the clocks of two gateways may not be.
    began = Math.max(began, Date.parse(step.started_at));
    const length = step.duration_ms ?? Math.max(0, until - began);
    const paused_ms = began - reached > PAUSE_MS ? began - reached : 0;
    cut += paused_ms;
    reached = Math.max(reached, began + length);
    return { step, start: began - origin - cut, length, paused_ms };
  });
  const whole = reached - origin - cut || 1;
  return bars.map((bar) => ({ ...bar, start: bar.start / whole, length: bar.length / whole }));
}
