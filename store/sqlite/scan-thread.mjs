// The other side of scanner.ts. Plain JavaScript, since a worker thread runs the file as it is.
import { parentPort, workerData } from "node:worker_threads";
import Sqlite from "better-sqlite3";

const db = new Sqlite(workerData.file, { readonly: true, timeout: workerData.busyWaitMs });

parentPort.on("message", ({ sql, parameters }) => {
  try {
    parentPort.postMessage({ rows: db.prepare(sql).all(parameters) });
  } catch ({ message, code }) {
    parentPort.postMessage({ failure: { message, code } });
  }
});
