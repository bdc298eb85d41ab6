import { Scoped } from "./scoped.ts";

export class Webhooks extends Scoped<unknown> {}
