import { Scoped } from "./scoped.ts";

export class Finalizations extends Scoped<unknown> {}
