import {
  AIMessage,
  AIMessageChunk,
  type BaseMessage,
  ChatMessage,
  ChatMessageChunk,
  FunctionMessage,
  FunctionMessageChunk,
  HumanMessage,
  HumanMessageChunk,
  RemoveMessage,
  SystemMessage,
  SystemMessageChunk,
  ToolMessage,
  ToolMessageChunk,
} from "@langchain/core/messages";
import type { Body } from "./body.ts";
import { type Branch, decode, encode, matches, type Resolved, unresolved } from "./tree.ts";

/** One state of one message. It is never changed and never handed to a graph, so any number of runs share it. */
export interface Snapshot extends Body {
  fields: Branch;
  /** It holds other LangChain objects, which can only be rebuilt asynchronously. */
  nested?: true;
}

/** A message object of any copy of @langchain/core. */
interface Message {
  [field: string]: unknown;
  lc_kwargs: Record<string, unknown>;
  _getType(): string;
}

type MessageClass = new (fields: never) => BaseMessage;

const CLASSES = new Map<string, [whole: MessageClass, chunk: MessageClass]>([
  ["human", [HumanMessage, HumanMessageChunk]],
  ["ai", [AIMessage, AIMessageChunk]],
  ["tool", [ToolMessage, ToolMessageChunk]],
  ["system", [SystemMessage, SystemMessageChunk]],
  ["generic", [ChatMessage, ChatMessageChunk]],
  ["function", [FunctionMessage, FunctionMessageChunk]],
  ["remove", [RemoveMessage, RemoveMessage]],
]);

/** The snapshot that each live message was last seen to equal. */
const lastSeen = new WeakMap<object, Snapshot>();

function isMessage(value: unknown): value is Message {
  const message = value as Partial<Message> | null | undefined;
  return typeof message?._getType === "function" && !!message.lc_kwargs && CLASSES.has(message._getType());
}

function isChunk(message: Message): boolean {
  return typeof message.concat === "function";
}

/** Spelt out field by field, which is several times faster than a loop over keys. */
function unchanged({ type, fields }: Snapshot, message: Message): boolean {
  const common =
    matches(fields.content, message.content) &&
    matches(fields.id, message.id) &&
    matches(fields.name, message.name) &&
    matches(fields.additional_kwargs, message.additional_kwargs) &&
    matches(fields.response_metadata, message.response_metadata);
  if (!common) return false;
  if (type === "ai") {
    return (
      matches(fields.tool_calls, message.tool_calls) &&
      matches(fields.invalid_tool_calls, message.invalid_tool_calls) &&
      matches(fields.usage_metadata, message.usage_metadata) &&
      matches(fields.tool_call_chunks, message.tool_call_chunks)
    );
  }
  if (type === "tool") {
    return (
      matches(fields.tool_call_id, message.tool_call_id) &&
      matches(fields.status, message.status) &&
      matches(fields.artifact, message.artifact) &&
      matches(fields.metadata, message.metadata)
    );
  }
  return type !== "generic" || matches(fields.role, message.role);
}

function take(message: Message): Snapshot {
  const fields: Branch = {};
  const add = (key: string, value: unknown): void => {
    if (value !== undefined && key !== "type" && !key.startsWith("lc_")) fields[key] = encode(value);
  };
  for (const key of Object.keys(message)) add(key, message[key]);
  for (const key of Object.keys(message.lc_kwargs)) if (!(key in message)) add(key, message.lc_kwargs[key]);
  const snapshot: Snapshot = { type: message._getType(), fields };
  if (isChunk(message)) snapshot.chunk = true;
  if (unresolved(fields).length > 0) snapshot.nested = true;
  return snapshot;
}

/**
 * The message as it is now: a known snapshot if it still equals one, else a new one. Nodes may edit a message
 * in place and say nothing, so neither its identity nor its id is taken as proof.
 */
export function snapshotOf(value: unknown, byId?: ReadonlyMap<unknown, Snapshot>): Snapshot | undefined {
  const seen = lastSeen.get(value as object);
  if (seen && unchanged(seen, value as Message)) return seen;
  if (!isMessage(value)) return undefined;
  const namesake = byId?.get(value.id);
  const equal =
    namesake?.type === value._getType() && !!namesake.chunk === isChunk(value) && unchanged(namesake, value);
  const snapshot = equal ? namesake : take(value);
  lastSeen.set(value, snapshot);
  return snapshot;
}

/** A new message object, which the caller may change freely. */
export function restore(snapshot: Snapshot, resolved?: Resolved): BaseMessage {
  const Class = CLASSES.get(snapshot.type)?.[snapshot.chunk ? 1 : 0] as MessageClass;
  const message = new Class(decode(snapshot.fields, resolved) as never);
  lastSeen.set(message, snapshot);
  return message;
}
