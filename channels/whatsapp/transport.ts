import { once } from "node:events";
import type { ChannelConfig } from "../../store/config/channels.ts";
import { AtharError } from "../../store/errors.ts";
import type { Profile } from "../../store/profile.ts";
import {
  type Button,
  fetchFile,
  requireSecret,
  SendLater,
  type Transport,
  Undeliverable,
} from "../transport.ts";
import { markup } from "./markup.ts";
import type { Anchor } from "./webhook.ts";

const DAY_MS = 86_400_000;
/** The Cloud API answers HTTP 400 to most failures, so only its own code tells them apart. */
const THROTTLED = new Set([4, 80007, 130429, 131048, 131056]);
const TEMPORARY = new Set([1, 2, 131000, 131016, 131057, 133004]);
const BAD_TOKEN = new Set([0, 190]);
const WINDOW_CLOSED = 131047;

/** The next message from the sender releases it sooner. */
const heldForWindow = (): Error =>
  new SendLater("WhatsApp allows a reply only within 24 hours of the sender's last message.", DAY_MS);

export function open(config: ChannelConfig<"whatsapp">, profile: Profile): Transport {
  const headers = { authorization: `Bearer ${requireSecret(profile, config.token_env)}` };

  async function call<Reply>(path: string, body?: object): Promise<Reply> {
    const response = await fetch(`${config.api_root}/${path}`, {
      method: body ? "POST" : "GET",
      headers: { ...headers, "content-type": "application/json" },
      body: body && JSON.stringify({ messaging_product: "whatsapp", ...body }),
      signal: AbortSignal.timeout(30_000),
    });
    if (response.ok) return (await response.json()) as Reply;
    const { error } = (await response.json().catch(() => ({}))) as {
      error?: { code: number; message: string };
    };
    if (!error) throw new AtharError(`WhatsApp answered HTTP ${response.status}.`);
    if (error.code === WINDOW_CLOSED) throw heldForWindow();
    if (THROTTLED.has(error.code)) throw new SendLater(error.message, 6000);
    if (BAD_TOKEN.has(error.code)) {
      throw new AtharError(
        `WhatsApp refused the token in ${config.token_env}. Use a system user's permanent token.`,
      );
    }
    const canPass = response.status !== 400 || TEMPORARY.has(error.code);
    throw canPass ? new AtharError(error.message) : new Undeliverable(error.message);
  }

  const messages = `${config.phone_number_id}/messages`;
  const identify = async (): Promise<string> =>
    (await call<{ display_phone_number: string }>(config.phone_number_id)).display_phone_number;

  return {
    markup,
    limits: { text: 4096, card: 1024 },
    identify,

    /** Messages arrive through the webhook, at whichever gateway Meta reaches. */
    async listen(receiver, signal) {
      for (const variable of [config.app_secret_env, config.verify_token_env])
        requireSecret(profile, variable);
      await receiver.connected(await identify());
      if (!signal.aborted) await once(signal, "abort");
    },

    async send({ sender, anchor }, { text, buttons }) {
      // Outside the window the API accepts a message and then drops it, so it is held here instead.
      if (!anchor || Date.now() - (JSON.parse(anchor) as Anchor).at >= DAY_MS) throw heldForWindow();
      const reply = await call<{ messages: [{ id: string }] }>(messages, {
        recipient_type: "individual",
        ...(/^\d+$/.test(sender) ? { to: `+${sender}` } : { recipient: sender }),
        ...(buttons
          ? { type: "interactive", interactive: { ...choices(buttons), body: { text } } }
          : { type: "text", text: { body: text, preview_url: false } }),
      });
      return reply.messages[0].id;
    },

    typing: {
      lastsMs: 25_000,
      async show({ anchor }) {
        if (!anchor) return;
        const { id } = JSON.parse(anchor) as Anchor;
        await call(messages, { status: "read", message_id: id, typing_indicator: { type: "text" } });
      },
    },

    async download(mediaId, signal) {
      const { url } = await call<{ url: string }>(encodeURIComponent(mediaId));
      return fetchFile(url, { headers, signal });
    },
  };
}

/** A message holds three buttons at most, so more choices become a list. */
function choices(buttons: Button[]): object {
  const rows = buttons.map(({ label, data }) => ({ id: data, title: label }));
  return rows.length <= 3
    ? { type: "button", action: { buttons: rows.map((reply) => ({ type: "reply", reply })) } }
    : { type: "list", action: { button: "Decide", sections: [{ rows }] } };
}
