import { join } from "node:path";
import { readTextIfPresent } from "../../store/home.ts";
import type { Profile } from "../../store/profile.ts";
import type { Session } from "../../store/sessions.ts";
import { head } from "../../traces/format.ts";
import { type BriefingFileName, BUDGETS, MEMORY_FILES } from "./file.ts";

const ABOUT_MEMORY =
  'Notes from earlier sessions follow; "I" in them is the user. Use them where they bear on the request, without reciting them. A later line outranks an earlier one, and what the user says now outranks them all.';

export function readBriefingFile(folder: string, name: BriefingFileName): string {
  return (readTextIfPresent(join(folder, name)) ?? "").replaceAll("\r\n", "\n").trim();
}

/** The profile's part of the system prompt. Only a session that nobody but the owner reads gets the memory. */
export function readBriefing(profile: Profile, session: Pick<Session, "audience">): string {
  const bounded = (name: BriefingFileName): string =>
    head(readBriefingFile(profile.folder, name), BUDGETS[name]);
  const notes = (session.audience === "owner" ? MEMORY_FILES : []).flatMap((name) => {
    const text = bounded(name);
    return text ? [`<notes file="${name}">\n${text}\n</notes>`] : [];
  });
  return [bounded("SOUL.md"), notes.length > 0 && ABOUT_MEMORY, ...notes].filter(Boolean).join("\n\n");
}
