// Preloaded into a server that is being measured. It does nothing until the benchmark asks.
const { monitorEventLoopDelay } = require("node:perf_hooks");

const stalls = monitorEventLoopDelay({ resolution: 1 });

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

let cpuBefore = 0;

const ANSWERS = {
  watch() {
    stalls.reset();
    stalls.enable();
    cpuBefore = cpuMs();
    // The monitor measures from its first tick.
    return new Promise((done) => setTimeout(done, 3, {}));
  },
  async report() {
    await new Promise((done) => setTimeout(done, 3));
    stalls.disable();
    return { cpuMs: cpuMs() - cpuBefore, stallMs: stalls.max / 1e6 };
  },
  memory() {
    global.gc();
    global.gc();
    const { heapUsed, rss } = process.memoryUsage();
    return { heapMb: heapUsed / 1e6, rssMb: rss / 1e6 };
  },
};

process.on("message", async (question) => process.send(await ANSWERS[question]()));
// A benchmark that dies must not leave its server behind.
process.once("disconnect", () => process.exit());
