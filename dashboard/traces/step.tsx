import type { ReactNode } from "react";
import { revealed } from "../../tools/visible.ts";
import { formatCount, formatDuration } from "../../traces/format.ts";
import type { StepView } from "../../traces/shapes.ts";
import { Money, sentence } from "../ui/values.tsx";
import { tokensOf } from "./facts.tsx";

/** Each argument as text, so that a command or a file's content reads as it was written. */
function argumentsOf({ arguments: given }: StepView): [name: string, text: string][] {
  const named =
    typeof given === "object" && given !== null ? Object.entries(given) : [["input", given] as const];
  return named
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value, null, 2)]);
}

/** The model, or the first argument: usually the path, query or command. */
function hintOf(step: StepView): string {
  return step.model ?? argumentsOf(step)[0]?.[1].slice(0, 120) ?? "";
}

export function StepName({ step }: { step: StepView }): ReactNode {
  return (
    <span className={step.parent === null ? "step-name" : "step-name delegated"}>
      <span className="number">{step.n}</span>
      <strong className={step.error ? "tinted bad" : undefined}>{step.name}</strong>
      {step.error && <span className="unseen">failed</span>}
      {step.repeated && <span className="tag">repeat</span>}
      <bdi className="muted clip">{hintOf(step)}</bdi>
    </span>
  );
}

export function StepFigures({ step }: { step: StepView }): ReactNode {
  return (
    <>
      <span className="figure">{step.duration_ms === null ? "…" : formatDuration(step.duration_ms)}</span>
      <span className="figure">{step.cost && <Money cost={step.cost} />}</span>
    </>
  );
}

function Field({ name, text, failed }: { name: string; text: string; failed?: boolean }): ReactNode {
  return (
    <figure className="field">
      <figcaption>{name}</figcaption>
      <pre className={failed ? "code bad" : "code"}>{text}</pre>
    </figure>
  );
}

export function StepDetail({ step }: { step: StepView }): ReactNode {
  const { result, result_length, error, usage } = step;
  const cut = result && result_length && result_length > result.length;
  return (
    <>
      {argumentsOf(step).map(([name, text]) => (
        <Field key={name} name={sentence(name)} text={revealed(text)} />
      ))}
      {error && <Field name="Error" text={error} failed />}
      {result && result !== error && (
        <Field
          name={cut ? `Result, shortened from ${formatCount(result_length, "character")}` : "Result"}
          text={result}
        />
      )}
      {usage && <p className="muted small">{tokensOf(usage)}</p>}
    </>
  );
}
