import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Profiles } from "../../store/profile.ts";
import { tempHome, writeProfile } from "../support/home.ts";
import { ScriptedModel } from "../support/scripted-model.ts";
import { openTerminal } from "../support/terminal.ts";

test("setup asks again after a refused key, and saves the model that passed", async () => {
  const model = await ScriptedModel.start(({ headers }) =>
    headers.authorization === "Bearer right-key" ? { toolCalls: [{ name: "ready" }] } : { status: 401 },
  );
  onTestFinished(() => model.close());
  const home = tempHome();
  const terminal = openTerminal(home, { args: ["setup"], rows: 90 });
  const reply = async (question: string, typed: string) => {
    await terminal.shows(`◆  ${question}`);
    terminal.enter(typed);
  };
  const attempt = async (key: string) => {
    await reply("Where is the server?", model.url);
    await reply("Paste its API key", key);
    await reply("The model's name", "test");
    await reply("Is it free to use?", "");
  };
  await terminal.shows("Where should answers come from?");
  terminal.press("Up", "Up");
  await terminal.shows("● Another OpenAI-compatible server");
  terminal.press("Enter");
  await attempt("wrong-key");
  await terminal.shows(/Nothing was saved[\s\S]*● Another OpenAI-compatible server/);
  expect(existsSync(join(home.profileFolder("default"), ".env"))).toBe(false);
  terminal.press("Enter");
  await attempt("right-key");
  await terminal.shows(/local\/test answers[\s\S]*Connect a chat app/);

  expect(terminal.text()).not.toContain("-key");
  expect(readFileSync(join(home.profileFolder("default"), ".env"), "utf8")).toBe("LOCAL_API_KEY=right-key\n");
  expect(new Profiles(home).get("default").config.model).toBe("local/test");
});

test("deleting a profile asks first, and Enter declines", async () => {
  const home = tempHome();
  writeProfile(home, "work", {});
  const terminal = openTerminal(home, { args: ["profile", "delete", "work"] });
  await terminal.shows('Delete "work" for good');
  terminal.press("Enter");
  await terminal.shows("Nothing was deleted.");
  expect(home.profileNames()).toContain("work");
});
