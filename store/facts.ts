import { Scoped } from "./scoped.ts";

export class Facts extends Scoped<unknown> {}
