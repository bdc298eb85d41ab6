import { Scoped } from "./scoped.ts";

export class RunEvents extends Scoped<unknown> {}
