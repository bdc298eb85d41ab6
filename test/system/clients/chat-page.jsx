import { useStream } from "@langchain/langgraph-sdk/react";
import { createRoot } from "react-dom/client";

function Chat(settings) {
  const stream = useStream(settings);
  return (
    <main>
      {stream.messages.map((message) => (
        <p key={message.id}>{message.content}</p>
      ))}
      {stream.error && <output>{String(stream.error)}</output>}
      <button
        type="button"
        onClick={() => stream.submit({ messages: [{ type: "human", content: "hello" }] })}
      >
        Send
      </button>
      {stream.interrupt && !stream.isLoading && (
        <button type="button" onClick={() => stream.submit(undefined, { command: { resume: "yes" } })}>
          Answer {stream.interrupt.value}
        </button>
      )}
    </main>
  );
}

const settings = Object.fromEntries(new URLSearchParams(location.search));
createRoot(document.body.appendChild(document.createElement("div"))).render(<Chat {...settings} />);
