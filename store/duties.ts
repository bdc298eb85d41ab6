import { Scoped } from "./scoped.ts";

export class Duties extends Scoped<unknown> {}
