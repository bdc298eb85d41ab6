import { type LimitNode, SqliteQueryCompiler, ValueNode } from "kysely";

/** Writes a limit into the text, because SQLite plans a statement again each time that a bound limit is set. */
export class QueryCompiler extends SqliteQueryCompiler {
  protected override visitLimit(node: LimitNode): void {
    const count = ValueNode.is(node.limit) && node.limit.value;
    if (Number.isSafeInteger(count)) this.append(`limit ${count}`);
    else super.visitLimit(node);
  }
}
