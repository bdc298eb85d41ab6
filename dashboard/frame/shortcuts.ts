import { useEffect } from "react";
import { PAGES } from "./pages.ts";
import { go } from "./route.ts";
import { toggleTheme } from "./theme.ts";

/** Moves the focus among the elements marked `data-row`, from wherever it is. */
function moveFocus(by: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")].filter((row) =>
    row.checkVisibility(),
  );
  const focused = document.activeElement;
  const side = by === 1 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const onward = rows.filter((row) => !focused || focused.compareDocumentPosition(row) & side);
  onward.at(by === 1 ? 0 : -1)?.focus();
}

function focusSearch(): void {
  const search = document.querySelector<HTMLElement>("input[type=search]");
  search?.focus();
  if (search) return;
  go("#/traces");
  addEventListener("hashchange", () => requestAnimationFrame(focusSearch), { once: true });
}

/** On a non-Latin layout, a letter key counts by its place. */
function keyOf({ key, code }: KeyboardEvent): string {
  return /^[ -~]+$/.test(key) ? key : code.replace("Key", "").toLowerCase();
}

export function useShortcuts(showHelp: () => void): void {
  useEffect(() => {
    const actions = new Map<string, () => void>([
      ["j", () => moveFocus(1)],
      ["k", () => moveFocus(-1)],
      ["/", focusSearch],
      ["?", showHelp],
      ["d", toggleTheme],
      ...PAGES.map(({ id, key }) => [`g ${key}`, () => go(`#/${id}`)] as const),
    ]);
    let previous = "";

    function pressed(event: KeyboardEvent): void {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog[open]")) return;
      if (target.matches("input, textarea, select")) {
        if (event.key !== "Escape") return;
        event.preventDefault();
        target.blur();
        return;
      }
      const key = keyOf(event);
      const action = actions.get(`${previous} ${key}`) ?? actions.get(key);
      previous = key;
      if (action) event.preventDefault();
      action?.();
    }

    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, [showHelp]);
}
