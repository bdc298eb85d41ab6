import { sep } from "node:path";
import { Scoped } from "./scoped.ts";

type Tables = { trusted_folders: { profile: string; folder: string; created_at: number } };

/** Folders in which the agent may write without asking. All are real paths. */
export class TrustedFolders extends Scoped<Tables> {
  async list(): Promise<string[]> {
    const rows = await this.sql
      .selectFrom("trusted_folders")
      .select("folder")
      .where("profile", "=", this.profile)
      .orderBy("folder")
      .execute();
    return rows.map(({ folder }) => folder);
  }

  /** The trusted folder that is, or contains, this one. */
  async covering(folder: string): Promise<string | undefined> {
    return (await this.list()).find((trusted) => `${folder}${sep}`.startsWith(`${trusted}${sep}`));
  }

  async add(folder: string): Promise<void> {
    await this.sql
      .insertInto("trusted_folders")
      .values({ profile: this.profile, folder, created_at: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async remove(folder: string): Promise<void> {
    await this.sql
      .deleteFrom("trusted_folders")
      .where("profile", "=", this.profile)
      .where("folder", "=", folder)
      .execute();
  }
}
