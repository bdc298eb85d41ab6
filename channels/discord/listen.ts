import { EventEmitter, on } from "node:events";
import type { REST } from "@discordjs/rest";
import { type SessionInfo, WebSocketManager, WebSocketShardEvents } from "@discordjs/ws";
import {
  type APIUser,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  GatewayIntentBits,
  InteractionResponseType,
  InteractionType,
  Routes,
} from "discord-api-types/v10";
import { AtharError } from "../../store/errors.ts";
import type { Receiver } from "../transport.ts";
import { readPress } from "./events.ts";
import { History } from "./history.ts";

/** Direct messages and mentions carry their text without the privileged MESSAGE_CONTENT intent. */
const INTENTS = GatewayIntentBits.DirectMessages | GatewayIntentBits.GuildMessages;

export interface Bot {
  rest: REST;
  token: string;
  /** The ids of the direct chats with the allowed senders. */
  directChannels(): Promise<string[]>;
}

export async function listen(bot: Bot, receiver: Receiver, signal: AbortSignal): Promise<void> {
  const me = (await bot.rest.get(Routes.user(), { signal })) as APIUser;
  const history = await History.load(bot.rest, receiver, me.id);
  // One event at a time, so that the cursor never passes a message that is not stored yet.
  for await (const event of gatewayEvents(bot, signal)) {
    if (event.t === GatewayDispatchEvents.Ready) {
      await history.catchUp(await bot.directChannels());
      await receiver.connected(me.username);
    } else if (event.t === GatewayDispatchEvents.MessageCreate) {
      await history.take(event.d, event.d.guild_id !== undefined);
    } else if (
      event.t === GatewayDispatchEvents.InteractionCreate &&
      event.d.type === InteractionType.MessageComponent
    ) {
      await receiver.receive(readPress(event.d));
      // Past three seconds this fails and the app shows an error, but the press is stored and still counts.
      const body = { type: InteractionResponseType.DeferredMessageUpdate };
      bot.rest
        .post(Routes.interactionCallback(event.d.id, event.d.token), { body, auth: false })
        .catch(() => {});
    }
  }
}

/** The library resumes a dropped connection by itself. This throws when that did not work. */
async function* gatewayEvents(
  { rest, token }: Bot,
  signal: AbortSignal,
): AsyncGenerator<GatewayDispatchPayload> {
  let session: SessionInfo | null = null;
  let stopped = false;
  const manager = new WebSocketManager({
    token,
    rest,
    intents: INTENTS,
    // A shard ignores `destroy` between two attempts to connect. Each attempt begins here, so it ends here.
    retrieveSessionInfo: () => (stopped ? new Promise(() => {}) : session),
    updateSessionInfo: (_shard, info) => {
      session = info;
    },
  });

  const queue = new EventEmitter().on("error", () => {});
  const events = on(queue, "event", { signal });
  const fail = (error: unknown): void => void queue.emit("error", error);
  let closesInARow = 0;
  let open = false;
  manager.on(WebSocketShardEvents.Hello, () => {
    open = true;
    if (stopped) void manager.destroy();
  });
  manager.on(WebSocketShardEvents.Dispatch, ({ data }) => {
    closesInARow = 0;
    queue.emit("event", data);
  });
  manager.on(WebSocketShardEvents.Closed, ({ code }) => {
    open = false;
    if (++closesInARow > 2) fail(new AtharError(`Discord's gateway keeps closing the connection (${code}).`));
  });
  manager.on(WebSocketShardEvents.Error, ({ error }) => fail(error));
  manager.connect().catch(fail);

  try {
    for await (const [event] of events) yield event;
  } finally {
    stopped = true;
    // Destroyed during its handshake, a shard stops listening for the socket's error, which then ends the process.
    if (open) await manager.destroy();
  }
}
