import { Scoped } from "./scoped.ts";

export class Runs extends Scoped<unknown> {}
