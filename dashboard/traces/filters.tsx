import { type ReactNode, useEffect, useState } from "react";
import { STOP_REASONS } from "../../store/traces/tables.ts";
import type { Stats } from "../../traces/shapes.ts";
import { CATEGORIES } from "../../traces/vocabulary.ts";
import { changeQuery, type Route } from "../frame/route.ts";
import { useResource } from "../http/use-resource.ts";
import { Icon } from "../ui/icon.tsx";
import { sentence } from "../ui/values.tsx";
import { ENDINGS } from "./outcome.tsx";

type Filter = Route["query"];
type Option = [label: string, filter: Filter];

const TYPING_MS = 150;

const OUTCOMES: Option[] = [
  ...STOP_REASONS.map((stop_reason): Option => [ENDINGS[stop_reason].name, { stop_reason }]),
  ["Waiting", { status: "waiting" }],
  ["Running", { status: "running" }],
];
const DURATIONS = [5, 15, 60].map((seconds): Option => [`Over ${seconds} s`, { min_ms: `${seconds}000` }]);
const REVIEWS: Option[] = [
  ["Flagged", { flagged: "true" }],
  ["Not marked", { marked: "false" }],
  ...CATEGORIES.map((category): Option => [sentence(category), { category }]),
];

/** Filters that only links set, shown so that they can be taken off. */
const CHIPS = { session_id: "Session", since: "From", until: "Before" };

function change(filter: Filter): void {
  changeQuery({ ...filter, before: undefined });
}

function Select({ name, options, filter }: { name: string; options: Option[]; filter: Filter }): ReactNode {
  const chosen = options.findIndex(([, set]) => Object.keys(set).every((key) => filter[key] === set[key]));
  const cleared = Object.fromEntries(
    options.flatMap(([, set]) => Object.keys(set).map((key) => [key, undefined])),
  );
  return (
    <select
      aria-label={name}
      className={chosen < 0 ? "muted" : undefined}
      value={chosen}
      onChange={({ target }) => change({ ...cleared, ...options[Number(target.value)]?.[1] })}
    >
      <option value={-1}>Any {name.toLowerCase()}</option>
      {options.map(([label], index) => (
        <option key={label} value={index}>
          {label}
        </option>
      ))}
    </select>
  );
}

function Search({ words }: { words: string }): ReactNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      change({ q: typed });
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <label className="search">
      <Icon name="search" />
      <input
        type="search"
        dir="auto"
        aria-label="Search traces"
        placeholder="Search questions or ids"
        value={typed ?? words}
        onChange={({ target }) => setTyped(target.value)}
      />
      <kbd className="wide-only">/</kbd>
    </label>
  );
}

export function Filters({ filter }: { filter: Filter }): ReactNode {
  const used = useResource<Stats>("/v1/stats", null).data?.by_tool.map(({ tool }) => tool) ?? [];
  const tools = [...new Set([...used, ...(filter.tool ? [filter.tool] : [])])].sort();
  return (
    <search className="filters">
      <Search words={filter.q ?? ""} />
      <Select name="Outcome" options={OUTCOMES} filter={filter} />
      <Select name="Tool" options={tools.map((tool) => [tool, { tool }])} filter={filter} />
      <Select name="Duration" options={DURATIONS} filter={filter} />
      <Select name="Review" options={REVIEWS} filter={filter} />
      {Object.entries(CHIPS).map(
        ([key, label]) =>
          filter[key] && (
            <button
              key={key}
              type="button"
              title="Remove this filter"
              onClick={() => change({ [key]: undefined })}
            >
              {label} {filter[key].slice(0, key === "session_id" ? 8 : 10)} <span className="muted">×</span>
            </button>
          ),
      )}
    </search>
  );
}
