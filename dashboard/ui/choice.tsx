import type { ReactNode } from "react";
import { changeQuery } from "../frame/route.ts";

interface Props {
  /** The query parameter that holds the choice. */
  name: string;
  value: string;
  options: Record<string, string>;
}

export function Choice({ name, value, options }: Props): ReactNode {
  return (
    <div className="choice">
      {Object.entries(options).map(([option, label]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => changeQuery({ [name]: option })}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
