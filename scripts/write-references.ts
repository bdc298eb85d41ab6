import { writeFileSync } from "node:fs";
import { references } from "./references.ts";

for (const [path, text] of Object.entries(references())) writeFileSync(path, text);
