import { Scoped } from "./scoped.ts";

export class Metrics extends Scoped<unknown> {}
