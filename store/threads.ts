import { Scoped } from "./scoped.ts";

export class Threads extends Scoped<unknown> {}
