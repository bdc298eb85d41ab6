import { Scoped } from "./scoped.ts";

export class Crons extends Scoped<unknown> {}
