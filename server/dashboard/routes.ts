import type { Database } from "../../store/database.ts";
import type { Api } from "../api.ts";
import { fileRoutes } from "./files.ts";
import { loginRoutes } from "./login.ts";

export async function dashboardRoutes(app: Api, database: Database): Promise<void> {
  loginRoutes(app, database);
  await fileRoutes(app);
}
