import { Scoped } from "./scoped.ts";

export interface Duty {
  name: string;
  owner: string;
  lease_until: number;
}

type Tables = { duties: Duty & { profile: string } };

/** Jobs that one process at a time may hold, such as polling a channel. */
export class Duties extends Scoped<Tables> {
  async list(): Promise<Duty[]> {
    return this.sql
      .selectFrom("duties")
      .select(["name", "owner", "lease_until"])
      .where("profile", "=", this.profile)
      .execute();
  }

  /** Takes or renews a duty that is free, lapsed, or held by `replacing`. */
  async take(duty: Duty, replacing: string = duty.owner): Promise<boolean> {
    const taken = await this.sql
      .insertInto("duties")
      .values({ ...duty, profile: this.profile })
      .onConflict((conflict) =>
        conflict
          .columns(["profile", "name"])
          .doUpdateSet({ owner: duty.owner, lease_until: duty.lease_until })
          .where((eb) =>
            eb.or([eb("duties.owner", "=", replacing), eb("duties.lease_until", "<", Date.now())]),
          ),
      )
      .returning("name")
      .executeTakeFirst();
    return taken !== undefined;
  }

  async release(name: string, owner: string): Promise<void> {
    await this.sql
      .deleteFrom("duties")
      .where("profile", "=", this.profile)
      .where("name", "=", name)
      .where("owner", "=", owner)
      .execute();
  }
}
