import type { ReactNode } from "react";
import { revealed } from "../../tools/visible.ts";
import { formatCount, formatDuration } from "../../traces/format.ts";
import type { StepView } from "../../traces/shapes.ts";
import { Money } from "../ui/values.tsx";
import { tokensOf } from "./facts.tsx";

/** The model, or the first argument that is text: usually the path, query or command. */
function hintOf(step: StepView): string {
  const first = Object.values(step.arguments ?? {}).find((value) => typeof value === "string");
  return step.model ?? (first as string | undefined)?.slice(0, 120) ?? "";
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
      {step.arguments !== undefined && (
        <Field name="Arguments" text={revealed(JSON.stringify(step.arguments, null, 2))} />
      )}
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
