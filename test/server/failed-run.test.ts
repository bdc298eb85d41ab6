import { expect, test } from "vitest";
import { enqueueRun } from "../../runs/enqueue.ts";
import { waitForRun } from "../../runs/wait.ts";
import { TESTER } from "../support/athar.ts";
import { tempServer } from "../support/server.ts";

test("a failure that only the worker catches is stored without its secrets", async () => {
  const { athar } = await tempServer();
  const fail = () => Promise.reject(new Error("password=hunter2"));
  athar.worker.host({ id: "leaky", open: fail, execute: fail });
  athar.worker.serve();
  const store = athar.store("default");
  const { id: sessionId } = await store.sessions.create({ origin: "http" });
  const { id } = await enqueueRun(store, { sessionId, graphId: "leaky", request: {}, sender: TESTER });
  expect((await waitForRun(store, id)).outcome?.error?.message).toBe("password=***");
});
