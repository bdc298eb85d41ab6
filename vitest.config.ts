import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The checkpoint validation suite expects describe and it as globals.
    globals: true,
    globalSetup: ["test/support/build.ts"],
    setupFiles: ["test/support/scrub-environment.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
    projects: [
      {
        extends: true,
        test: { name: "node", globalSetup: [], include: ["test/**/*.test.ts"], exclude: ["test/system/**"] },
      },
      // These need more than Node: a browser, Python, PostgreSQL and mail servers.
      { extends: true, test: { name: "system", globalSetup: [], include: ["test/system/**/*.test.ts"] } },
    ],
  },
});
