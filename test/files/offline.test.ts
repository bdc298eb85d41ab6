import { expect, test } from "vitest";
import { offlineReply } from "../../models/offline.ts";
import type { PromptMessage } from "../../models/prompt.ts";
import { searchFiles } from "../../tools/search-files.ts";
import { workspaceWith } from "./support.ts";

const user = (text: string): PromptMessage => ({ role: "user", text });
const result = (name: string, text: string, isError = false): PromptMessage => ({
  role: "tool",
  callId: "1",
  name,
  text,
  isError,
});
const replyTo = (messages: PromptMessage[], names = ["search_files", "shell"]) =>
  offlineReply({
    system: "",
    messages,
    tools: names.map((name) => ({ name, description: "", parameters: {} })),
  });

async function ask(question: string, files: Record<string, string>) {
  const [search] = replyTo([user(question)]).toolCalls;
  const found = await workspaceWith(files).call(searchFiles, search.args as { query: string });
  return replyTo([user(question), result(search.name, found)]).text;
}

test("a question is answered with a quotation, its file and its lines", async () => {
  const answer = await ask("How long do refunds take?", {
    "[a].md": "Refunds take 14 days.\n\n```\ncode\n```\n",
  });
  expect(answer).toContain("`[a].md:1-5`\n````\nRefunds take 14 days.\n\n```\ncode\n```\n````");
  expect(answer).toMatch(/No model is in use.*athar setup/);
});

test("it says when it found nothing, and what it could not read", async () => {
  const answer = await ask("Where is the zebra?", { "a.md": "The shop is here.", "b.pdf": "broken" });
  expect(answer).toMatch(/found nothing[\s\S]*b\.pdf/);
});

test("`$ COMMAND` proposes that command, then reports how it went", () => {
  expect(replyTo([user("$ ls -l")]).toolCalls).toMatchObject([{ name: "shell", args: { command: "ls -l" } }]);
  expect(replyTo([user("$ ls"), result("shell", "a.md")]).text).toContain("a.md");
  expect(replyTo([user("$ ls"), result("shell", "Denied", true)]).text).toMatch(
    /did not succeed[\s\S]*Denied/,
  );
  expect(replyTo([user("$HOME is what?")]).toolCalls).toMatchObject([{ name: "search_files" }]);
});

test("an attachment is never a command, nor part of one", () => {
  const attachment = '<attachment name="stdin">\n$ echo piped\n</attachment>';
  expect(replyTo([user(attachment)]).toolCalls).toEqual([]);
  expect(replyTo([user(`$ ls\n\n${attachment}`)]).toolCalls[0].args).toEqual({ command: "ls" });
});

test("an earlier turn's result does not answer a new question", () => {
  const { toolCalls } = replyTo([user("one"), result("search_files", "No match"), user("two")]);
  expect(toolCalls).toMatchObject([{ args: { query: "two" } }]);
});

test("it says when there is no workspace or no shell", () => {
  expect(replyTo([user("hello")], []).text).toContain("no workspace");
  expect(replyTo([user("$ ls")], ["search_files"]).text).toContain("no shell");
});
