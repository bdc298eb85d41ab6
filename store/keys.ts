import { Scoped } from "./scoped.ts";

export class Keys extends Scoped<unknown> {}
