export const PAGES = [
  { id: "overview", name: "Overview", key: "o" },
  { id: "traces", name: "Traces", key: "t" },
  { id: "review", name: "Review", key: "r" },
  { id: "sessions", name: "Sessions", key: "s" },
] as const;
