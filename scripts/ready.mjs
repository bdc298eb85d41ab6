// Installs the dependencies if they are missing or out of date, so that a fresh clone needs no separate step.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

export const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (
  !changedAt("node_modules/rolldown") ||
  changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")
) {
  console.error("Installing dependencies…");
  // An outer `npm install --global` or `npm pack` passes its settings down, and standard output is for the answer.
  execSync("npm ci --include=dev --global=false --location=project --dry-run=false --no-audit --no-fund", {
    stdio: ["ignore", 2, 2],
    env: { ...process.env, npm_config_allow_scripts: undefined },
  });
}
