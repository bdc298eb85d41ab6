import { Scoped } from "./scoped.ts";

export class Grants extends Scoped<unknown> {}
