import swagger from "@fastify/swagger";
import { jsonSchemaTransform } from "fastify-type-provider-zod";
import packageJson from "../package.json" with { type: "json" };
import type { Api } from "./api.ts";
import { errorBody } from "./errors.ts";

interface Operation {
  summary?: string;
  tags?: string[];
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function renderPage(paths: Record<string, Record<string, Operation>>): string {
  const sections = new Map<string, string>();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { summary = "", tags = [], ...details }] of Object.entries(methods)) {
      const tag = tags[0] ?? "Other";
      const entry = `<details><summary><code><b>${method.toUpperCase()}</b> ${escaped(path)}</code> ${escaped(summary)}</summary>
        <pre>${escaped(JSON.stringify(details, null, 2))}</pre></details>`;
      sections.set(tag, (sections.get(tag) ?? "") + entry);
    }
  }
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
    <title>Athar HTTP API</title>
    <style>
      :root { color-scheme: light dark; font: 15px/1.6 system-ui }
      body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
      summary { cursor: pointer } code { margin-right: 1em } pre { overflow: auto; font-size: 12px }
    </style>
    <h1>Athar HTTP API</h1><p>The same as <a href="/openapi.json">OpenAPI JSON</a>.</p>
    ${[...sections].map(([tag, entries]) => `<h2>${escaped(tag)}</h2>${entries}`).join("")}`;
}

/** Call it before adding the routes that it describes. */
export async function describeRoutes(app: Api): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Athar", version: packageJson.version, description: packageJson.description },
      components: { securitySchemes: { key: { type: "apiKey", in: "header", name: "x-api-key" } } },
      security: [{ key: [] }],
    },
    transform: (route) => {
      const response = { ...(route.schema?.response ?? {}), default: errorBody };
      const security = route.route.config?.keyless ? { security: [] } : {};
      return jsonSchemaTransform({ ...route, schema: { ...route.schema, ...security, response } });
    },
  });
  app.get("/openapi.json", { schema: { hide: true } }, () => app.swagger());
  app.get("/docs", { schema: { hide: true } }, (_request, reply) =>
    reply
      .type("text/html; charset=utf-8")
      .header("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'")
      .send(renderPage(app.swagger().paths as Record<string, Record<string, Operation>>)),
  );
}
