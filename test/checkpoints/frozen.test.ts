import { expect, test } from "vitest";
import { Checkpointer } from "../../store/checkpoints/checkpointer.ts";
import { tempStore } from "../support/home.ts";
import { echo, human, on, seed, stateOf, textsOf } from "./graphs.ts";

test("frozen messages cannot be edited in place, can be replaced, and leave other readers their copies", async () => {
  const { store } = await tempStore();
  await seed(store, "s", [human("one")]);
  const graph = echo(new Checkpointer(store, undefined, "frozen"));
  const { messages } = await graph.invoke({ messages: [human("two")] }, on("s"));
  expect(() => Object.assign(messages[0], { content: "edited" })).toThrow(TypeError);
  expect(() => Object.assign(messages[0].additional_kwargs, { a: 1 })).toThrow(TypeError);

  await graph.updateState(on("s"), { messages: [human("uno", "one")] }, "reply");
  expect(textsOf((await graph.getState(on("s"))).values)).toEqual(["uno", "two", "re two"]);

  const copies = (await echo(new Checkpointer(store)).getState(on("s"))).values.messages;
  copies[0].content = "mine";
  expect(await stateOf(store, "s")).toEqual(["uno", "two", "re two"]);
});
