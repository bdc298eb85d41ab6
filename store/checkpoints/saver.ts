import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";

/**
 * An official saver with the bulk operations that it lacks. Its thread ids are keys of `histories`, and its rows
 * go when that row does. `put` must store every channel value, changed or not. It is handed nothing but plain JSON, so its
 * serializer can skip the default one's slow walk.
 */
export interface Saver extends BaseCheckpointSaver {
  /** Copies the given checkpoints, or all of them, with their writes. */
  copy(from: string, to: string, checkpointIds?: string[]): Promise<void>;
  remove(thread: string, checkpointIds: string[]): Promise<void>;
  removeWrites(thread: string, checkpointIds: string[]): Promise<void>;
}
