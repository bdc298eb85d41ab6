// athar serve --config examples/refunds/langgraph.json
// ATHAR_KEY=$(athar keys create) node examples/refunds/client.mjs
import { Client } from "@langchain/langgraph-sdk";

const client = new Client({
  apiUrl: process.env.ATHAR_URL ?? "http://127.0.0.1:7420",
  apiKey: process.env.ATHAR_KEY,
});

const { thread_id } = await client.threads.create();
const paused = await client.runs.wait(thread_id, "refunds", { input: { order: "A-17", amount: 120 } });

const [request] = paused.__interrupt__;
console.log(request.value, "yes");

// An answer names its interrupt, so a late or repeated one cannot approve something else.
const command = { resume: { [request.id]: "yes" } };
for await (const { event, data } of client.runs.stream(thread_id, "refunds", {
  command,
  streamMode: "updates",
})) {
  if (event === "updates" && data.settle) console.log(data.settle.outcome);
}
