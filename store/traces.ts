import { Scoped } from "./scoped.ts";

export class Traces extends Scoped<unknown> {}
