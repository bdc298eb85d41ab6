import { Scoped } from "./scoped.ts";

export class Outbox extends Scoped<unknown> {}
