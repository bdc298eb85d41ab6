import type { ReactNode } from "react";
import { useAction } from "../http/use-action.ts";
import { Problem } from "./states.tsx";

export function ActionButton({
  does,
  children,
}: {
  does(): Promise<unknown>;
  children: ReactNode;
}): ReactNode {
  const action = useAction();
  return (
    <>
      <button type="button" disabled={action.busy} onClick={() => action.run(does)}>
        {children}
      </button>
      <Problem message={action.error} />
    </>
  );
}
