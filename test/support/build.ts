import { execFileSync } from "node:child_process";

/** The command-line tests run what users run: the built program. */
export default function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
