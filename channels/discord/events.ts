import { type APIMessage, type APIMessageComponentInteraction, MessageType } from "discord-api-types/v10";
import type { Incoming } from "../transport.ts";

/** The message as the relay sees it, or nothing if it is not meant for the bot. */
export function readMessage(message: APIMessage, group: boolean, myId: string): Incoming[] {
  const { author, referenced_message: repliedTo } = message;
  if (author.bot || (message.type !== MessageType.Default && message.type !== MessageType.Reply)) return [];
  const repliesToMe = repliedTo?.author.id === myId;
  if (group && !repliesToMe && !message.mentions.some(({ id }) => id === myId)) return [];

  const forwarded = message.message_snapshots?.[0]?.message;
  const attachments = [...message.attachments, ...(forwarded?.attachments ?? [])];
  return [
    {
      id: message.id,
      sender: author.id,
      senderName: author.username,
      sentAt: Date.parse(message.timestamp),
      chat: group ? message.channel_id : undefined,
      group,
      text: message.content.replace(new RegExp(`<@!?${myId}>`, "g"), "").trim(),
      quoted: forwarded?.content ?? (repliesToMe ? undefined : repliedTo?.content),
      files: [
        ...attachments.map(({ filename, size, url }) => ({ name: filename, bytes: size, ref: url })),
        ...(message.sticker_items ?? []).map(() => ({ name: "the sticker" })),
      ],
      anchor: message.id,
    },
  ];
}

export function readPress({
  id,
  member,
  user,
  guild_id,
  channel,
  data,
}: APIMessageComponentInteraction): Incoming[] {
  const from = member?.user ?? user;
  if (!from) return [];
  const group = guild_id !== undefined;
  const chat = group ? channel.id : undefined;
  return [{ id, sender: from.id, senderName: from.username, chat, group, text: "", pressed: data.custom_id }];
}
