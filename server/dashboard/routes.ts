import type { Database } from "../../store/database.ts";
import type { Api } from "../api.ts";
import { pathRoutes } from "../v1/path.ts";
import { fileRoutes } from "./files.ts";
import { loginRoutes } from "./login.ts";

export async function dashboardRoutes(app: Api, database: Database): Promise<void> {
  loginRoutes(app, database);
  pathRoutes(app);
  await fileRoutes(app);
}
