import { Scoped } from "./scoped.ts";

export class Surfaces extends Scoped<unknown> {}
