// Each layer may import those after it, and none before.
const LAYERS = [
  ["cli"],
  ["server", "channels"],
  ["sessions"],
  ["runs"],
  ["graphs"],
  ["nodes"],
  ["tools"],
  ["models"],
  ["traces"],
  ["store"],
];
const anyOf = (folders) => `^(${folders.join("|")})/`;

const direction = LAYERS.flatMap((layer, index) =>
  layer.map((folder) => ({
    name: `${folder}-imports-downward`,
    severity: "error",
    // Studio's entry composes the whole agent, as the CLI does.
    from: { path: `^${folder}/`, pathNot: "^graphs/studio\\.ts$" },
    to: {
      path: anyOf([
        ...LAYERS.slice(0, index + 1)
          .flat()
          .filter((other) => other !== folder),
        "dashboard",
        "test",
        "bench",
      ]),
    },
  })),
);

const onlyIn = (folder, packages) => ({
  name: `only-in-${folder}`,
  severity: "error",
  from: { pathNot: `^${folder}/` },
  to: { path: `node_modules/(${packages})/` },
});

module.exports = {
  forbidden: [
    ...direction,
    onlyIn("store", "kysely|better-sqlite3|pg"),
    onlyIn("server", "fastify|@fastify"),
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
