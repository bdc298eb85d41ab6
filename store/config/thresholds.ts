/** Apart from the schema, so that `athar stats` loads no parser for a profile that sets none of them. */
export const DEFAULT_THRESHOLDS = {
  min_turns: 20,
  cost_factor: 2,
  p95_rise: 0.3,
  min_success: 0.8,
  slow_ms: 5000,
};

export type Thresholds = typeof DEFAULT_THRESHOLDS;
