import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { parse } from "unbash";
import { expect, test } from "vitest";
import { createProgram } from "../cli/program.ts";
import { references } from "../scripts/references.ts";
import { parseConfig } from "../store/config/parse.ts";
import { athar } from "./support/cli.ts";
import { tempHome } from "./support/home.ts";

const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

function tokensOf(page, type) {
  const found = [];
  marked.walkTokens(
    marked.lexer(readFileSync(page, "utf8")),
    (token) => void (type.test(token.type) && found.push(token)),
  );
  return found;
}

const blocks = (page, language) =>
  tokensOf(page, /^code$/)
    .filter(({ lang }) => lang === language)
    .map(({ text }) => text);

/** The arguments of each `athar` command in a script. */
function atharCalls(script) {
  const calls = [];
  JSON.stringify(parse(script), (_key, node) => {
    if (node?.type === "Command" && node.name?.value === "athar")
      calls.push(node.suffix.flatMap(({ value }) => value ?? []));
    return node;
  });
  return calls;
}

/** The real program, parsing and checking its arguments but acting on none. */
function dryRun(args) {
  const disarm = (command) => {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0 || !command.parent) command.action(() => {});
    command.commands.forEach(disarm);
    return command;
  };
  return disarm(createProgram()).parseAsync(args, { from: "user" });
}

test("the references are those that the code generates", () => {
  for (const [path, text] of Object.entries(references()))
    expect(readFileSync(path, "utf8"), "run: npm run docs").toBe(text);
});

test.each(PAGES)(
  "%s: its links lead somewhere, its configuration is valid and its commands parse",
  async (page) => {
    const files = tokensOf(page, /^(link|image)$/)
      .map(({ href }) => href.split("#")[0])
      .filter((href) => href && !href.includes(":"));
    expect(files.filter((file) => !existsSync(join(dirname(page), file)))).toEqual([]);
    for (const yaml of blocks(page, "yaml")) expect(() => parseConfig(yaml, page)).not.toThrow();
    for (const args of blocks(page, "sh").flatMap(atharCalls))
      await expect(dryRun(args), args.join(" ")).resolves.toBeDefined();
  },
);

test("the README's transcript is what the program prints", async () => {
  const home = tempHome();
  const cwd = "node_modules/fastify/docs";
  const anonymous = (text) => text.replace(/\b[\da-f]{8}\b/g, "ID").replace(/\S*fastify\/docs/g, "FOLDER");
  const steps = blocks("README.md", "console")[0].split(/^\$ /m).slice(1);
  expect(steps.length).toBeGreaterThan(1);
  let waiting = "";
  for (const step of steps) {
    const [line, ...shown] = step.trim().split("\n");
    const { stdout, stderr } = await athar(home, atharCalls(line.replace(/\b[\da-f]{8}\b/, waiting))[0], {
      cwd,
    });
    waiting = /approve (\w+)/.exec(stderr)?.[1] ?? "";
    for (const text of shown.filter((text) => text !== "…"))
      expect(anonymous(stdout + stderr)).toContain(anonymous(text));
  }
});
