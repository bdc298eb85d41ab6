import { Scoped } from "./scoped.ts";

export class Assistants extends Scoped<unknown> {}
