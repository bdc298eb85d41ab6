import { Scoped } from "./scoped.ts";

export class Inbox extends Scoped<unknown> {}
