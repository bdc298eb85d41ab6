import type { ApprovalRequest } from "../tools/approvals.ts";
import { joined, type Printable, paint, shortId } from "./output.ts";

/** What will happen, and what each scope would cover. The bar keeps the model's text from passing for ours. */
export function approvalCard(
  { id, tool, preview, scopes }: ApprovalRequest,
  stream: NodeJS.WriteStream,
): Printable {
  const colourOf = (line: string): "green" | "red" | "reset" =>
    line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "reset";
  return joined(
    [
      paint("bold", `Approval needed: ${tool} (${shortId(id)})`, stream),
      ...preview
        .trimEnd()
        .split("\n")
        .map((line) => joined(["  │ ", paint(colourOf(line), line, stream)])),
      ...scopes.map(({ scope, covers }) =>
        paint("dim", `  ${scope.padEnd(8)} ${covers.replaceAll("\n", "\\n")}`, stream),
      ),
    ],
    "\n",
  );
}
