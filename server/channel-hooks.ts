import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import type { Api } from "./api.ts";

export interface ChannelHookRequest {
  channel: string;
  /** As written in the URL: it may name no profile. */
  profile: string;
  method: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  /** The exact bytes, which a signature covers. */
  body: Buffer;
}

/** Answers a chat service's webhook. No key was asked for, so it must check the signature itself. */
export type ChannelHook = (request: ChannelHookRequest) => Promise<{ status: number; body?: string }>;

export async function channelHookRoutes(app: Api, answer: ChannelHook): Promise<void> {
  await app.register(async (raw: Api) => {
    raw.removeAllContentTypeParsers();
    raw.addContentTypeParser("*", { parseAs: "buffer" }, (_request, bytes, done) => done(null, bytes));
    raw.route({
      method: ["GET", "POST"],
      url: "/channels/:channel/:profile",
      bodyLimit: 4 * 2 ** 20,
      config: { keyless: true, anyHost: true },
      schema: {
        tags: ["Channels"],
        summary: "A chat service's signed webhook",
        params: z.object({ channel: z.string(), profile: z.string() }),
        querystring: z.record(z.string(), z.string()),
      },
      async handler({ params, method, query, headers, body }, reply) {
        const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0);
        const answered = await answer({ ...params, method, query, headers, body: bytes });
        return reply
          .status(answered.status)
          .type("text/plain")
          .header("x-content-type-options", "nosniff")
          .send(answered.body ?? "");
      },
    });
  });
}
