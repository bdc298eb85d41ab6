import { build } from "esbuild";

await build({
  entryPoints: { app: "dashboard/main.tsx", index: "dashboard/index.html", icon: "dashboard/icon.svg" },
  outdir: "dist/dashboard",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  logLevel: "warning",
});
