/**
 * A profile's own pattern meets text from the web, and one as plain as `\w+@\w+` backtracks quadratically. So one
 * with an open-ended repeat runs on V8's linear engine, unless it needs something that engine lacks.
 */
export function compilePattern(source: string): RegExp {
  if (!/[+*]|,\}/.test(source)) return new RegExp(source, "g");
  // Not imported, because every turn loads this file and few profiles have patterns.
  process.getBuiltinModule("node:v8").setFlagsFromString("--enable-experimental-regexp-engine");
  try {
    return new RegExp(source, "gl");
  } catch {
    return new RegExp(source, "g");
  }
}
