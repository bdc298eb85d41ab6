// Preloaded into the built program, to stop it at its nth commit. Commits are where a crash's outcomes differ, and
// counting them aims at real work however loaded the machine is.
const { writeSync } = require("node:fs");
const { Database } = require("better-sqlite3/build/Release/better_sqlite3.node");

const [when, nth] = process.env.TRIPWIRE.split(":");
const { exec } = Database.prototype;
let commits = 0;

Database.prototype.exec = function (sql) {
  const isDue = sql === "COMMIT" && ++commits === Number(nth);
  if (isDue && when === "before") process.kill(process.pid, "SIGKILL");
  const result = exec.call(this, sql);
  if (!isDue) return result;
  if (when === "after") process.kill(process.pid, "SIGKILL");
  if (when === "full") {
    // SQLite raises a limit that is too low to the file's present size.
    exec.call(this, "pragma max_page_count = 1");
    setTimeout(() => exec.call(this, "pragma max_page_count = 1000000"), 1000).unref();
  }
  // With "later" the test sends the signal, at a moment that this process has no say in.
  writeSync(2, "tripped\n");
  if (when === "freeze") process.kill(process.pid, "SIGSTOP");
  return result;
};
