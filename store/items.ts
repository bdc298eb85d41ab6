import { Scoped } from "./scoped.ts";

export class Items extends Scoped<unknown> {}
