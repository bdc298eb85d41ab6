import { describe } from "vitest";
import { channelContract } from "./contract.ts";
import { discordPlatform } from "./platforms/discord.ts";
import { telegramPlatform } from "./platforms/telegram.ts";
import { whatsAppPlatform } from "./platforms/whatsapp.ts";

// Email runs the same suite in test/system/, against real mail servers.
describe("Telegram", () => channelContract(telegramPlatform));
describe("Discord", () => channelContract(discordPlatform));
describe("WhatsApp", () => channelContract(whatsAppPlatform));
