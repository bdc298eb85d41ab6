// `npm start -- …`: installs and builds when needed, then runs Athar in the folder where npm was called.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { changedAt } from "./ready.mjs";

const { include } = JSON.parse(readFileSync("tsconfig.json", "utf8"));
const sources = [...include, "dashboard", "scripts"].flatMap((folder) =>
  changedAt(folder) ? readdirSync(folder, { recursive: true }).map((file) => join(folder, file)) : [],
);
const built = changedAt("dist/athar.js");
if ([...sources, "package-lock.json"].some((file) => changedAt(file) > built)) await import("./build.mjs");

process.chdir(process.env.INIT_CWD ?? ".");
await import("../dist/athar.js");
