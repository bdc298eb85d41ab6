import { Scoped } from "./scoped.ts";

export class Messages extends Scoped<unknown> {}
