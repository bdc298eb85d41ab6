import { Hono } from "hono";

const STUDIO = "https://smith.langchain.com";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

// `langgraph dev` has no keys, and CORS only hides its replies: any web page could still start a run.
export const app = new Hono().use(async (context, next) => {
  const origin = context.req.header("origin") ?? STUDIO;
  if (origin === STUDIO && LOOPBACK.includes(new URL(context.req.url).hostname)) return next();
  return context.json(
    { message: "Only LangGraph Studio and programs on this machine may call this server." },
    403,
  );
});
