import { useState } from "react";
import { messageOf } from "../../store/errors.ts";
import { refreshAll } from "./use-resource.ts";

export interface Action {
  busy: boolean;
  error?: string;
  run(work: () => Promise<unknown>): void;
}

/** The state of a button that changes something. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  function run(work: () => Promise<unknown>): void {
    setState({ busy: true });
    work()
      .then(
        () => setState({ busy: false }),
        (error: unknown) => setState({ busy: false, error: messageOf(error) }),
      )
      .finally(refreshAll);
  }
  return { ...state, run };
}
