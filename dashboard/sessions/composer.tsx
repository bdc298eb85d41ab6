import { type KeyboardEvent, type ReactNode, useState } from "react";
import { send } from "../http/request.ts";
import { useAction } from "../http/use-action.ts";
import { Problem } from "../ui/states.tsx";

interface Props {
  onSend(text: string): Promise<void>;
  autoFocus?: boolean;
  /** Buttons beside Send. */
  children?: ReactNode;
}

export function startTurn(sessionId: string, text: string): Promise<{ run_id: string }> {
  const input = { messages: [{ type: "human", content: text }] };
  return send("POST", `/threads/${sessionId}/runs`, {
    assistant_id: "agent",
    input,
    stream_mode: ["custom"],
  });
}

/** The text stays in the box until the server has accepted it. */
export function Composer({ onSend, autoFocus, children }: Props): ReactNode {
  const [text, setText] = useState("");
  const sending = useAction();
  const ready = text.trim() !== "" && !sending.busy;

  function submit(): void {
    if (!ready) return;
    sending.run(async () => {
      await onSend(text);
      setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
    });
  }

  function pressed(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  }

  return (
    <footer className="composer">
      <Problem message={sending.error} />
      <div>
        <textarea
          aria-label="Message"
          placeholder="Message Athar"
          dir="auto"
          rows={1}
          // biome-ignore lint/a11y/noAutofocus: on a new chat, writing is all there is to do.
          autoFocus={autoFocus}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={pressed}
        />
        {children}
        <button type="button" className="primary" disabled={!ready} onClick={submit}>
          Send
        </button>
      </div>
    </footer>
  );
}
