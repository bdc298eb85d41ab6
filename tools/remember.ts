import * as z from "zod";
import { NO_APPROVAL, type Tool } from "./tool.ts";

const schema = z.object({
  fact: z.string(),
  about: z.enum(["user", "work"]).optional(),
  replaces: z.string().optional(),
});

export type Note = z.infer<typeof schema>;

/** The profile's memory, as one session may write it. */
export interface Notebook {
  /** Whether what the user typed says all that the note does. Throws ToolError for one that cannot be kept. */
  isSupported(note: Note, typed: string): boolean;
  /** Says what was done. Throws ToolError if nothing was. */
  save(note: Note, typed: string): Promise<string>;
}

export function rememberTool(notebook: Notebook): Tool<Note> {
  return {
    name: "remember",
    description:
      "Save one lasting fact or preference for future sessions, in the user's own words. No secrets. replaces: the saved note that it contradicts.",
    schema,
    readOnly: false,

    review(note, { typed }) {
      if (notebook.isSupported(note, typed.thisTurn)) return NO_APPROVAL;
      const replacing = note.replaces ? `\nIn place of: ${note.replaces}` : "";
      return {
        needs: [{ action: null, description: "saving a note that is not in your own words" }],
        preview: `Remember in every future session: ${note.fact}${replacing}`,
      };
    },

    run: (note, { typed }) => notebook.save(note, typed.thisTurn),
  };
}
