import type { Api } from "../route.ts";
import { anthropic } from "./anthropic.ts";
import { google } from "./google.ts";
import { ollama } from "./ollama.ts";
import { openai } from "./openai.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

export const WIRES: Record<Api, Wire> = { openai, responses, anthropic, google, ollama };
