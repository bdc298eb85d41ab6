import { Scoped } from "./scoped.ts";

export class Spend extends Scoped<unknown> {}
