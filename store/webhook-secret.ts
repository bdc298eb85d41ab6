import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The secret that signs a profile's run webhooks, made on first use, in the Standard Webhooks form. */
export function webhookSecret(profileFolder: string): string {
  const file = join(profileFolder, "webhook.secret");
  if (!existsSync(file)) {
    writeFileSync(file, `whsec_${randomBytes(32).toString("base64")}\n`, {
      mode: 0o600,
      flag: "wx",
      flush: true,
    });
  }
  return readFileSync(file, "utf8").trim();
}
