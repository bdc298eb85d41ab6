import type { Database } from "../store/database.ts";
import type { Home } from "../store/home.ts";
import { type Profile, Profiles } from "../store/profile.ts";

export class Athar {
  private readonly profiles: Profiles;

  constructor(
    readonly home: Home,
    readonly database: Database,
  ) {
    this.profiles = new Profiles(home);
  }

  profile(name: string): Profile {
    return this.profiles.get(name);
  }

  async close(): Promise<void> {}
}
