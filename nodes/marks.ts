import type { Echo } from "../models/prompt.ts";

/** What Athar records on a message, in `additional_kwargs.athar`. A client cannot set it. */
export interface Marks {
  /** How much of the content the user typed. The rest is attached data. */
  typed_length?: number;
  /** Written by Athar or a model, though it takes the user's place in the conversation. */
  synthetic?: boolean;
  sent_on?: string;
  /** Addresses that a delegated task may read without asking, because its parent may. */
  urls?: string[];
  echo?: Echo;
}

/** A user message as a run's input holds it. */
export interface UserInput {
  type: "human";
  id: string;
  content: string;
  additional_kwargs: { athar: Marks };
}

export interface Attachment {
  name: string;
  text: string;
}

/** The local date. Not through Intl, whose start-up costs more than a turn. */
export function dayOf(time: number): string {
  return new Date(time).toDateString();
}

/** Wraps data so that nothing in it can close the block and pass for the text around it. */
export function block(tag: string, text: string, name?: string): string {
  const label = name === undefined ? "" : ` name="${name.replace(/["<>\p{Cc}]/gu, "_")}"`;
  return `<${tag}${label}>\n${text.replace(new RegExp(`</(?=${tag})`, "gi"), "<\\/")}\n</${tag}>`;
}

function input(content: string, marks: Marks): UserInput {
  return { type: "human", id: crypto.randomUUID(), content, additional_kwargs: { athar: marks } };
}

export function userInput(typed: string, attachments: Attachment[] = []): UserInput {
  const blocks = attachments.map(({ name, text }) => block("attachment", text, name));
  return input([typed, ...blocks].join("\n\n"), { typed_length: typed.length, sent_on: dayOf(Date.now()) });
}

export function syntheticInput(text: string, urls?: string[]): UserInput {
  return input(text, { synthetic: true, urls });
}

export function marksOf(message: { additional_kwargs?: Record<string, unknown> }): Marks {
  return (message.additional_kwargs?.athar as Marks | undefined) ?? {};
}
