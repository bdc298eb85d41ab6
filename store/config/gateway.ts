import * as z from "zod";

export const gatewaySettings = {
  gateway: z
    .strictObject({
      workspace: z
        .string()
        .optional()
        .describe("The folder for sessions begun over HTTP, in Studio or on a channel."),
      shell: z.boolean().default(false).describe("Whether those sessions are offered the shell."),
    })
    .prefault({}),
};
