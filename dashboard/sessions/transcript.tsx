import { memo, type ReactNode } from "react";
import { oneLine } from "../../tools/visible.ts";
import { Markdown } from "../ui/markdown.tsx";
import type { LiveTurn } from "./live-turn.ts";
import type { Message } from "./shapes.ts";

export function Bubble({ text, queued }: { text: string; queued?: boolean }): ReactNode {
  return <p className={queued ? "bubble as-typed queued" : "bubble as-typed"}>{text}</p>;
}

export const StoredMessage = memo(({ role, text, tool }: Message): ReactNode => {
  if (role === "user") return <Bubble text={text} />;
  if (role === "assistant") return text && <Markdown text={text} />;
  return (
    <details className="aside">
      <summary>
        <strong>{role === "tool" ? (tool ?? "tool") : "note"}</strong>
        <bdi className="clip">{oneLine(text, 140)}</bdi>
      </summary>
      <pre className="code">{text}</pre>
    </details>
  );
});

export function LiveProgress({ turn, stored }: { turn: LiveTurn; stored: Message[] }): ReactNode {
  const { drafts, plan, calls, notice } = turn;
  const begun = Object.entries(drafts);
  const unstored = begun.slice(
    begun.findLastIndex(([id]) => stored.some((message) => message.id === id)) + 1,
  );
  return (
    <>
      {plan && (
        <div className="plan">
          <Markdown text={`**${plan.goal}**\n\n${plan.steps.map((step) => `1. ${step}`).join("\n")}`} />
        </div>
      )}
      {unstored.map(([id, text]) => text && <Markdown key={id} text={text} />)}
      {calls.map(({ id, tool, args }) => (
        <p key={id} className="aside running">
          <strong>{tool}</strong>
          <span className="clip">{oneLine(JSON.stringify(args), 140)}</span>
        </p>
      ))}
      {notice && <p className="muted small">{notice}</p>}
    </>
  );
}
