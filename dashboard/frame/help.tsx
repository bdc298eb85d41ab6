import type { ReactNode, Ref } from "react";
import { PAGES } from "./pages.ts";

const SHORTCUTS = [
  { keys: "j k", does: "Next or previous row" },
  { keys: "Enter", does: "Open the row" },
  { keys: "/", does: "Search traces" },
  { keys: "Esc", does: "Leave a field" },
  ...PAGES.map(({ key, name }) => ({ keys: `g ${key}`, does: `Go to ${name}` })),
  { keys: "d", does: "Light or dark" },
  { keys: "?", does: "This list" },
];

export function Help({ ref }: { ref: Ref<HTMLDialogElement> }): ReactNode {
  return (
    <dialog ref={ref} className="card help" aria-labelledby="help-title" closedby="any">
      <header>
        <h2 id="help-title">Keyboard shortcuts</h2>
        <button
          type="button"
          className="quiet"
          onClick={(event) => event.currentTarget.closest("dialog")?.close()}
        >
          Close
        </button>
      </header>
      <dl>
        {SHORTCUTS.map(({ keys, does }) => (
          <div key={keys}>
            <dt>{does}</dt>
            <dd>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </dialog>
  );
}
