import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { sendMessage } from "../../runs/turns.ts";
import { parseCommand, runCommand } from "../../sessions/commands/table.ts";
import { workFinalizations } from "../../sessions/finalization/work.ts";
import { currentSession } from "../../sessions/surfaces.ts";
import { terminalVisitor, type Visitor } from "../../sessions/visitor.ts";
import { tempAthar } from "../support/athar.ts";
import { modelServer } from "../support/model-server.ts";
import type { Script } from "../support/scripted-model.ts";

export function chatUser(sender: string, audience: Visitor["audience"], chat?: string): Visitor {
  const surface = { kind: "telegram", id: chat ? `${chat}:${sender}` : sender } as const;
  return { surface, principal: `telegram:${sender}`, audience, workspace: null };
}

export const OWNER = chatUser("1", "owner");
export const GUEST = chatUser("2", "guest");
export const OWNER_IN_GROUP = chatUser("1", "group", "-100");

interface Options {
  contextTokens?: number;
  config?: object;
  files?: Record<string, string>;
}

/** The whole agent, offline unless there is a script, with people who type at it from several surfaces. */
export async function setting(script?: Script, { contextTokens, config, files }: Options = {}) {
  const model = await modelServer(script ?? []);
  const settings = model.config;
  if (contextTokens) settings.models["local/test"].context_tokens = contextTokens;
  const base = await tempAthar({
    files,
    config: { ...(script && settings), plan: "never", verify: "never", ...config },
  });
  const { store, athar, home } = base;
  const terminal = terminalVisitor(base.workspace);
  const profile = () => athar.profile("default");
  const path = (name: string) => join(home.profileFolder("default"), name);
  return {
    ...base,
    model,
    terminal,
    profile,
    path,
    read: (name: string) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : ""),
    write: (name: string, text: string) => writeFileSync(path(name), text),
    current: (visitor = terminal) => currentSession(store, visitor),
    command: (text: string, visitor = terminal, more = {}) =>
      runCommand({ store, profile: profile(), visitor, ...more }, parseCommand(text)),
    async type(text: string, visitor = terminal, attachments = []) {
      const { id } = await currentSession(store, visitor);
      const sender = { surface: visitor.surface.kind, by: visitor.principal ?? "tester" };
      return base.carry(await sendMessage(store, id, { text, attachments }, sender));
    },
    finalize: (signal = new AbortController().signal) => workFinalizations(store, profile(), signal),
  };
}

export function codeIn({ text }: { text: string }) {
  return /\/attach (\w{6})/.exec(text)[1];
}

/** All that a model was sent. */
export function sent(request) {
  return JSON.stringify(request.body);
}

/** Moves the clock on, for this test. */
export function later(ms: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: now + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}
