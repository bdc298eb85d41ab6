import { expect, test } from "vitest";
import { tempAthar } from "../support/athar.ts";

test("with `echo` granted, another echo runs, and a pipe into anything else asks", async () => {
  const { say, approve, newSession } = await tempAthar();
  const [request] = (await say("$ echo one")).approvals;
  expect((await approve(request?.id, "always")).answer).toContain("one");

  expect((await say("$ echo two")).answer).toContain("two");
  for (const command of ["echo x | node", "echo x > out.txt", 'echo "$(whoami)"']) {
    const turn = await say(`$ ${command}`, (await newSession()).id);
    expect(turn).toMatchObject({ status: "waiting", approvals: [{ tool: "shell", args: { command } }] });
  }
});
