import type { Profile } from "../../store/profile.ts";
import type { Run, Sender } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import type { Visitor } from "../visitor.ts";

export interface CommandContext {
  store: Store;
  profile: Profile;
  visitor: Visitor;
  signal?: AbortSignal;
  /** Who decisions are recorded as, and whose worker takes the run. Default: the visitor, and any worker. */
  sender?: Sender;
  /** When the command was typed, if it may have waited since. It decides no request that came later. */
  sentAt?: number;
}

export interface CommandReply {
  /** Plain text for the asker alone. It may quote users and models, so a surface escapes it. */
  text: string;
  /** Something that went wrong beside the command, which itself worked. */
  warning?: string;
  /** The run that carries the turn on, for the surface to follow. */
  run?: Run;
  /** The terminal should close. */
  exit?: boolean;
}

/** Throws an AtharError for a mistake of the user's. */
export type Handler = (context: CommandContext, argument: string) => Promise<CommandReply>;

export function inTerminal({ visitor }: CommandContext): boolean {
  return visitor.surface.kind === "cli";
}
