import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { StepView, TraceView } from "../../traces/shapes.ts";
import { go } from "../frame/route.ts";
import { send } from "../http/request.ts";
import { useAction } from "../http/use-action.ts";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/states.tsx";

export function ReplayForm({ trace, step }: { trace: TraceView; step: StepView }): ReactNode {
  const [model, setModel] = useState("");
  const replaying = useAction();

  function replay(event: SyntheticEvent): void {
    event.preventDefault();
    replaying.run(async () => {
      const order = { from: step.n, model: model.trim() || undefined };
      const started = await send<{ trace_id: string }>("POST", `/v1/traces/${trace.id}/replay`, order);
      go(`#/traces/${trace.id}/compare/${started.trace_id}?queued=1`);
    });
  }

  return (
    <form className="replay" onSubmit={replay}>
      <div className="controls">
        <button type="submit" className="primary" disabled={replaying.busy}>
          <Icon name="replay" /> Replay from here
        </button>
        <input
          aria-label="Another model for the replay"
          placeholder="Same model, or provider/model"
          spellCheck={false}
          value={model}
          onChange={({ target }) => setModel(target.value)}
        />
      </div>
      <p className="muted small">
        Goes on in a new session. Earlier steps are neither run nor paid for again.
      </p>
      <Problem message={replaying.error} />
    </form>
  );
}
