import { Scoped } from "./scoped.ts";

export class Alerts extends Scoped<unknown> {}
