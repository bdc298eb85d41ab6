import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { TraceSummary } from "../../traces/shapes.ts";
import { CATEGORIES } from "../../traces/vocabulary.ts";
import { send } from "../http/request.ts";
import { useAction } from "../http/use-action.ts";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/states.tsx";
import { Badge, sentence } from "../ui/values.tsx";

export function FlagNote({ trace: { flag } }: { trace: TraceSummary }): ReactNode {
  if (!flag) return null;
  return (
    <div className="notice warn">
      <Icon name="flag" />
      <p dir="auto">{flag.note ?? "Flagged, with no note."}</p>
    </div>
  );
}

export function MarkForm({ trace }: { trace: TraceSummary }): ReactNode {
  const [mark, setMark] = useState(trace.mark);
  const [category, setCategory] = useState<string>(mark?.category ?? "");
  const [note, setNote] = useState(mark?.note ?? "");
  const saving = useAction();

  function save(method: "PUT" | "DELETE", body?: object): void {
    saving.run(async () =>
      setMark((await send<TraceSummary>(method, `/v1/traces/${trace.id}/mark`, body)).mark),
    );
  }

  function submit(event: SyntheticEvent): void {
    event.preventDefault();
    save("PUT", { category, note });
  }

  return (
    <>
      {mark ? (
        <div className="mark" role="status">
          <Badge tone={mark.category === "fine" ? "good" : "warn"}>{sentence(mark.category)}</Badge>
          <p dir="auto">{mark.note}</p>
          <button type="button" className="quiet" disabled={saving.busy} onClick={() => save("DELETE")}>
            Undo
          </button>
        </div>
      ) : (
        <form className="mark" onSubmit={submit}>
          <select
            aria-label="Category"
            required
            value={category}
            onChange={({ target }) => setCategory(target.value)}
          >
            <option value="">What went wrong?</option>
            {CATEGORIES.map((name) => (
              <option key={name} value={name}>
                {sentence(name)}
              </option>
            ))}
          </select>
          <input
            aria-label="Note"
            placeholder="Note"
            dir="auto"
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          <span className="controls">
            <button type="submit" disabled={saving.busy}>
              Mark
            </button>
            <button
              type="button"
              className="quiet"
              disabled={saving.busy}
              onClick={() => save("PUT", { category: "fine", note })}
            >
              Looks fine
            </button>
          </span>
        </form>
      )}
      <Problem message={saving.error} />
    </>
  );
}
