#!/usr/bin/env node
// Becomes dist/athar.js. Compiling is most of a command's time, and Node 20 has no compile cache of its own,
// so this keeps V8's compiled code beside each chunk. A chunk's name holds its hash, so none goes stale.
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const chunks = new Map();
const uncached = [];

function readCache(file) {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

/** Stands in for a built-in module that many files import and few commands use. */
function onFirstUse(name) {
  return new Proxy(
    {},
    {
      get: (_, key) => require(name)[key],
      ownKeys: () => Object.keys(require(name)),
      getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
    },
  );
}

function load(name) {
  if (/^node:(child_process|crypto|fs\/promises|worker_threads|zlib)$/.test(name)) return onFirstUse(name);
  if (!name.startsWith("./")) return require(name);
  if (chunks.has(name)) return chunks.get(name).exports;

  const filename = join(__dirname, name);
  const cacheFile = `${filename}.${process.version}.cache`;
  const cachedData = readCache(cacheFile);
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.push({ script, cacheFile });

  const chunk = { exports: {} };
  chunks.set(name, chunk);
  script.runInThisContext()(
    chunk,
    chunk.exports,
    load,
    (specifier) => import(specifier),
    filename,
    __dirname,
  );
  return chunk.exports;
}

// At exit, the cache also holds the functions that were compiled on their first call.
process.once("exit", () => {
  try {
    for (const { script, cacheFile } of uncached) {
      const partial = `${cacheFile}.${process.pid}`;
      writeFileSync(partial, "");
      writeFileSync(partial, script.createCachedData());
      renameSync(partial, cacheFile);
    }
  } catch {
    // A read-only install works the same, only starts more slowly.
  }
});

load("./ENTRY");
