import type { Database } from "../../store/database.ts";
import type { Api } from "../api.ts";
import { commandRoutes } from "./commands.ts";
import { fileRoutes } from "./files.ts";
import { loginRoutes } from "./login.ts";

export async function dashboardRoutes(app: Api, database: Database): Promise<void> {
  loginRoutes(app, database);
  commandRoutes(app);
  await fileRoutes(app);
}
