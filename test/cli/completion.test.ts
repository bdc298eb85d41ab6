import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { athar } from "../support/cli.ts";
import { tempHome, writeProfile } from "../support/home.ts";

test("bash completes commands, options and profiles", async () => {
  const home = tempHome();
  writeProfile(home, "work", {});
  const { stdout: script } = await athar(home, ["completion", "bash"]);
  const tab = (line: string) => {
    const press = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _athar; echo "${COMPREPLY[*]}"';
    return execFileSync("bash", ["-c", `${script}\n${press}`, "bash", ...line.split(" ")], {
      env: home.env,
      encoding: "utf8",
    }).trim();
  };
  expect(tab("athar ses")).toBe("sessions");
  expect(tab("athar -p work memory finalization r")).toBe("run retry");
  expect(tab("athar sessions list --j")).toBe("--json");
  expect(tab("athar run -p ")).toBe("default work");
  expect(tab("athar completion z")).toBe("zsh");
  expect(tab("athar backup ")).toBe("");
});
