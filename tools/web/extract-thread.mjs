// Plain JavaScript, so that a worker thread can load it from the source tree and from the build alike.
import { parentPort } from "node:worker_threads";
import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";

// defuddle logs pieces of the page, which must not reach the terminal.
console.log = console.warn = console.error = () => {};

parentPort.on("message", async ({ html, url }) => {
  // Without `useAsync: false`, defuddle asks other sites about the page, past the address guard.
  const options = { markdown: true, useAsync: false, removeImages: true };
  const { title, content } = await Defuddle(parseHTML(html).document, url, options);
  parentPort.postMessage({ title, content });
});
