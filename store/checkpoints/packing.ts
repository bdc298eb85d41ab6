import { JsonPlusSerializer } from "@langchain/langgraph-checkpoint";
import type { History } from "./history.ts";
import type { Range } from "./ranges.ts";
import { restore, type Snapshot, snapshotOf } from "./snapshot.ts";
import { decode, encode, type Resolved, type Tagged, type Tree, tagged, unresolved } from "./tree.ts";

const stockSerializer = new JsonPlusSerializer();

/**
 * Turns values into trees in which messages are references. `encode` captures a value at once, as the graph goes
 * on changing it; `store` completes the references later, in the transaction.
 */
export class Packer {
  private readonly references = new Map<Tagged, Snapshot[]>();

  constructor(
    private readonly knownById?: ReadonlyMap<unknown, Snapshot>,
    /** Whether a message outside a list gets a version too. A streamed token is not worth one. */
    private readonly loneMessages: "referenced" | "inline" = "referenced",
  ) {}

  get refersToMessages(): boolean {
    return this.references.size > 0;
  }

  encode(value: unknown): Tree {
    return encode(value, (part) => (Array.isArray(part) ? this.list(part) : this.lone(part)));
  }

  async store(history: History): Promise<void> {
    for (const [node, messages] of this.references) node.value = history.refer(messages);
    await history.save();
  }

  /** The messages of one reference, if this packer made it. */
  messagesOf(node: Tagged): Snapshot[] | undefined {
    return this.references.get(node);
  }

  private list(items: unknown[]): Tagged | undefined {
    const messages: Snapshot[] = [];
    for (const item of items) {
      const message = snapshotOf(item, this.knownById);
      if (!message) return undefined;
      messages.push(message);
    }
    return messages.length > 0 ? this.reference("messages", messages) : undefined;
  }

  private lone(value: object): Tagged | undefined {
    const message = snapshotOf(value, this.knownById);
    if (!message) return undefined;
    return this.loneMessages === "inline"
      ? tagged("inline", { ...message })
      : this.reference("message", [message]);
  }

  private reference(tag: string, messages: Snapshot[]): Tagged {
    const node = tagged(tag, null);
    this.references.set(node, messages);
    return node;
  }
}

/** The nodes of a tree that refer to stored messages. */
export function referencesIn(tree: unknown): Tagged[] {
  return unresolved(tree as Tree).filter((node) => node["~"] === "messages" || node["~"] === "message");
}

export function rangesOf(reference: Tagged): Range[] {
  return reference.value as Range[];
}

async function restoreAll(snapshots: Snapshot[]): Promise<unknown[]> {
  const messages: unknown[] = [];
  for (const snapshot of snapshots) {
    messages.push(restore(snapshot, snapshot.nested && (await resolve(snapshot.fields))));
  }
  return messages;
}

async function rebuild(node: Tagged, history?: History): Promise<unknown> {
  const tag = node["~"];
  if (tag === "langchain") return stockSerializer.loadsTyped("json", node.value as string);
  const snapshots =
    tag === "inline" ? [node.value as unknown as Snapshot] : await history?.messagesAt(rangesOf(node));
  const messages = await restoreAll(snapshots ?? []);
  return tag === "messages" ? messages : messages[0];
}

async function resolve(tree: Tree, history?: History): Promise<Resolved> {
  const resolved = new Map<Tagged, unknown>();
  for (const node of unresolved(tree)) resolved.set(node, await rebuild(node, history));
  return resolved;
}

/** The reverse of `Packer`. A tree without references needs no history. */
export async function unpackTree<T>(tree: unknown, history?: History): Promise<T> {
  return decode(tree as Tree, await resolve(tree as Tree, history)) as T;
}
