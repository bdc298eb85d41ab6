import { Scoped } from "./scoped.ts";

export class ToolCalls extends Scoped<unknown> {}
