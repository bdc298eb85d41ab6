import type { BaseCheckpointSaver, SerializerProtocol } from "@langchain/langgraph-checkpoint";

/**
 * An official saver with the bulk operations that it lacks. Its thread ids are keys of `histories`, and its rows
 * go when that row does. `put` must store every channel value, changed or not.
 */
export interface Saver extends BaseCheckpointSaver {
  /** Copies the given checkpoints, or all of them, with their writes. */
  copy(from: string, to: string, checkpointIds?: string[]): Promise<void>;
  remove(thread: string, checkpointIds: string[]): Promise<void>;
  removeWrites(thread: string, checkpointIds: string[]): Promise<void>;
}

/** A saver is handed nothing but trees, so it can skip the default serializer's slow walk. */
export const plainJson: SerializerProtocol = {
  dumpsTyped: async (tree) => ["json", Buffer.from(JSON.stringify(tree))],
  loadsTyped: async (_type, data) =>
    JSON.parse(typeof data === "string" ? data : new TextDecoder().decode(data)),
};
