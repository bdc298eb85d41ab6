import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import type { Comparison, StepPair, StepView, TraceView } from "./shapes.ts";

const FIELDS = ["model", "arguments", "result", "error"] as const;

function kindOf({ type, name, parent }: StepView): string {
  return `${parent === null ? "own" : "delegated"} ${type} ${name}`;
}

function pair(left: StepView | undefined, right: StepView | undefined): StepPair {
  const differs: StepPair["differs"] =
    left && right ? FIELDS.filter((field) => !isDeepStrictEqual(left[field], right[field])) : ["presence"];
  return { left: left?.n ?? null, right: right?.n ?? null, differs };
}

/** Lines two traces up step by step. A replay of `left` is set against the steps that it took again. */
export function compareTraces(left: TraceView, right: TraceView): Comparison {
  const from = right.replay_of?.trace_id === left.id ? right.replay_of.step : 1;
  const lefts = left.steps.filter(({ n }) => n >= from);
  const [nextLeft, nextRight] = [lefts.values(), right.steps.values()];
  const steps = diffArrays(lefts.map(kindOf), right.steps.map(kindOf)).flatMap(({ value, added, removed }) =>
    value.map(() =>
      pair(added ? undefined : nextLeft.next().value, removed ? undefined : nextRight.next().value),
    ),
  );
  return {
    shared_steps: left.steps.length - lefts.length,
    steps,
    first_difference: steps.find(({ differs }) => differs.length > 0) ?? null,
    same_answer: left.answer === right.answer,
    same_stop_reason: left.stop_reason === right.stop_reason,
  };
}
