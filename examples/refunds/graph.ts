import { type GraphNode, interrupt, START, StateGraph, StateSchema } from "@langchain/langgraph";
import * as z from "zod";

const LIMIT_WITHOUT_REVIEW = 50;

const Refund = new StateSchema({
  order: z.string(),
  amount: z.number(),
  approved: z.boolean().optional(),
  outcome: z.string().optional(),
});

/** Pauses the run for a person. It can wait for days, and through restarts. */
const review: GraphNode<typeof Refund> = ({ order, amount }) => ({
  approved: amount <= LIMIT_WITHOUT_REVIEW || interrupt(`Refund $${amount} on order ${order}?`) === "yes",
});

/** The store outlives the thread, and belongs to the caller's profile. */
const settle: GraphNode<typeof Refund> = async ({ order, amount, approved }, { store }) => {
  if (approved) await store?.put(["refunds"], order, { amount });
  return { outcome: approved ? `Refunded $${amount}.` : "Declined." };
};

export const graph = new StateGraph(Refund)
  .addNode("review", review)
  .addNode("settle", settle)
  .addEdge(START, "review")
  .addEdge("review", "settle")
  .compile();
