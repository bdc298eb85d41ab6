import type { ReactNode } from "react";
import type { Tone } from "../ui/values.tsx";

export function Meter({
  part,
  whole,
  tone = "plain",
}: {
  part: number;
  whole: number;
  tone?: Tone;
}): ReactNode {
  return (
    <span className={`meter ${tone}`}>
      {part > 0 && <span style={{ width: `${(100 * part) / whole}%` }} />}
    </span>
  );
}
