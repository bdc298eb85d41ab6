import type { Prompt, PromptMessage, Reply } from "./prompt.ts";

type ToolResult = Extract<PromptMessage, { role: "tool" }>;

const QUOTED_PASSAGES = 3;
const NOTICE =
  "No model is in use, so Athar can only quote files and run `$ COMMAND`. Add one with `athar setup`.";

/** Stands in for a model when none is configured: it searches the workspace and quotes what it finds. */
export function offlineReply({ messages, tools }: Prompt): Reply {
  const turnStart = messages.findLastIndex((message) => message.role === "user");
  const result = messages.slice(turnStart + 1).findLast((message) => message.role === "tool");
  if (result) return answer(report(result));

  const typed = (messages[turnStart]?.text ?? "").split(/<attachment[\s>]/, 1)[0]?.trim() ?? "";
  if (!typed) return answer("Type a question: piped input and attachments can be read only by a model.");

  const call = (name: string, args: Record<string, unknown>, otherwise: string): Reply =>
    tools.some((tool) => tool.name === name)
      ? { ...reply(""), toolCalls: [{ id: `offline-${messages.length}`, name, args }] }
      : answer(otherwise);
  const command = /^\$\s+(.+)/s.exec(typed)?.[1];
  return command
    ? call("shell", { command }, "This session has no shell, so the command was not run.")
    : call(
        "search_files",
        { query: typed },
        "This session has no workspace, so there are no files to search.",
      );
}

function report({ name, text, isError }: ToolResult): string {
  if (name !== "search_files")
    return isError ? `The command did not succeed:\n\n${fenced(text)}` : fenced(text);
  if (isError) return `The search failed: ${text}`;
  // A passage is a line that says where it is, then numbered lines. Any other block is a note in brackets.
  const blocks = text.split("\n\n");
  const passages = blocks.filter((block) => /\n\d+\t/.test(block));
  const notes = blocks.filter((block) => !passages.includes(block) && block.startsWith("["));
  const found = passages.slice(0, QUOTED_PASSAGES).map(quote);
  return [
    ...(found.length > 0 ? found : ["I found nothing about that in this folder."]),
    ...notes.map((note) => note.slice(1, -1)),
  ].join("\n\n");
}

function quote(passage: string): string {
  const [source = "", ...lines] = passage.split("\n");
  return `\`${source.replaceAll("`", "")}\`\n${fenced(lines.map((line) => line.replace(/^\d+\t/, "")).join("\n"))}`;
}

/** A fence longer than any inside the text, so that what is quoted is never read as Markdown. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

function answer(text: string): Reply {
  return reply(`${text}\n\n${NOTICE}`);
}

function reply(text: string): Reply {
  const usage = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
  return { text, toolCalls: [], finish: "stop", route: "offline/search", usage };
}
