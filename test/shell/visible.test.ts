import { expect, test } from "vitest";
import { revealed } from "../../tools/visible.ts";

test("characters that take no room are spelled out, but not the one that colours an emoji", () => {
  expect(revealed("a\u3164=\u{E0100}\ufe0f\u202e")).toBe("a<U+3164>=<U+E0100><U+FE0F><U+202E>");
  expect(revealed("⚠\ufe0f\tمَرحبا\n")).toBe("⚠\ufe0f\tمَرحبا\n");
});
