import { Scoped } from "./scoped.ts";

export class TrustedFolders extends Scoped<unknown> {}
