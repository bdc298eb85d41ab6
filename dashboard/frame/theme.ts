import { useSyncExternalStore } from "react";

const STORED = "athar-theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");

function systemTheme(): string {
  return systemDark.matches ? "dark" : "light";
}

function theme(): string {
  return localStorage.getItem(STORED) ?? systemTheme();
}

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(STORED) ?? "";
}

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = theme() === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, next);
  applyTheme();
  systemDark.dispatchEvent(new Event("change"));
}

function subscribe(changed: () => void): () => void {
  systemDark.addEventListener("change", changed);
  return () => systemDark.removeEventListener("change", changed);
}

export function useTheme(): string {
  return useSyncExternalStore(subscribe, theme);
}
