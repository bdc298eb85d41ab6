import * as z from "zod";

/** YAML reads an unquoted id as a number, which is exact only up to 2^53: Discord's ids are larger. */
const id = z.preprocess(
  (value) => (Number.isSafeInteger(value) ? String(value) : value),
  z.string({ error: 'expected an id in quotes, such as "1234"' }).trim(),
);
const numericId = id.pipe(
  z
    .string()
    .regex(/^\d+$/, "expected a numeric id, not a name. Write to the bot, then see `athar gateway status`"),
);
const whatsAppId = id
  .transform((value) => (/^[A-Z]{2}\./.test(value) ? value : value.replace(/[\s+().-]/g, "")))
  .pipe(z.string().regex(/^([1-9]\d+|[A-Z]{2}\.[\w.]+)$/, "expected a phone number with its country code"));
const address = z.string().trim().toLowerCase().pipe(z.email("expected an email address"));

const variable = (name: string, holds: string): z.ZodDefault<z.ZodString> =>
  z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "expected the name of a variable in the profile's .env, not its value")
    .default(name)
    .describe(`The variable that holds ${holds}.`);

const apiRoot = (url: string): z.ZodDefault<z.ZodURL> =>
  z
    .url({ protocol: /^https?$/ })
    .overwrite((root) => root.replace(/\/$/, ""))
    .default(url)
    .describe("Where the API is.");

type Id = z.ZodType<string>;

const senders = (
  sender: Id,
  what: string,
): { allow: z.ZodDefault<z.ZodArray<Id>>; owner: z.ZodOptional<Id> } => ({
  allow: z.array(sender).default([]).describe(`Who may write, by ${what}. Everyone else is ignored.`),
  owner: sender
    .optional()
    .describe("The sender for whom the profile's memory is read and fed. Default: the only one allowed."),
});

const ownerIsAllowed = z.refine<{ allow: string[]; owner?: string | undefined }>(
  ({ allow, owner }) => owner === undefined || allow.includes(owner),
  { path: ["owner"], error: "the owner must also be listed under allow" },
);

const mailServer = (scheme: string, example: string): z.ZodURL =>
  z
    .url({
      protocol: new RegExp(`^${scheme}s?$`),
      hostname: /./,
      error: `expected an address such as ${example}`,
    })
    .describe(`Such as ${example}. With ${scheme}://, STARTTLS is required except on this machine.`);

const telegram = z.strictObject({
  token_env: variable("TELEGRAM_BOT_TOKEN", "the bot's token"),
  ...senders(numericId, "numeric user id"),
  api_root: apiRoot("https://api.telegram.org"),
});

const discord = z.strictObject({
  token_env: variable("DISCORD_BOT_TOKEN", "the bot's token"),
  ...senders(numericId, "user id, in quotes"),
  api_root: apiRoot("https://discord.com/api"),
});

const whatsapp = z.strictObject({
  phone_number_id: numericId.describe("The Cloud API's id for the business number."),
  token_env: variable("WHATSAPP_TOKEN", "the access token"),
  app_secret_env: variable("WHATSAPP_APP_SECRET", "the app secret, which signs webhooks"),
  verify_token_env: variable("WHATSAPP_VERIFY_TOKEN", "the token that Meta sends to verify the webhook"),
  ...senders(whatsAppId, "phone number or business-scoped user id"),
  api_root: apiRoot("https://graph.facebook.com/v26.0"),
});

const email = z.strictObject({
  address: address.describe("The agent's own address."),
  user: z.string().optional().describe("The login for both servers. Default: the address."),
  password_env: variable("EMAIL_PASSWORD", "the password"),
  imap: mailServer("imap", "imaps://imap.gmail.com"),
  smtp: mailServer("smtp", "smtps://smtp.gmail.com"),
  mailbox: z.string().default("INBOX").describe("The folder to watch."),
  authserv_id: z
    .string()
    .trim()
    .toLowerCase()
    .min(1)
    .describe(
      "The name that the receiving server puts first in Authentication-Results, or its domain: mx.google.com, messagingengine.com.",
    ),
  ...senders(address, "address"),
});

const channels = z.strictObject({
  telegram: telegram.check(ownerIsAllowed).optional(),
  discord: discord.check(ownerIsAllowed).optional(),
  whatsapp: whatsapp.check(ownerIsAllowed).optional(),
  email: email.check(ownerIsAllowed).optional(),
});

export const channelSettings = { channels: channels.prefault({}) };

export type ChannelName = keyof z.output<typeof channels>;
export type ChannelConfig<Name extends ChannelName = ChannelName> = NonNullable<
  z.output<typeof channels>[Name]
>;
