import type { ReactNode } from "react";
import { useTitle } from "../frame/route.ts";
import { Approvals } from "./approvals.tsx";
import { Chat } from "./chat.tsx";
import { Finalizations } from "./finalizations.tsx";
import { Grants } from "./grants.tsx";
import { SessionList } from "./list.tsx";
import { NewChat } from "./new-chat.tsx";
import { Surfaces } from "./surfaces.tsx";

function Inbox(): ReactNode {
  useTitle("Sessions");
  return (
    <div className="page narrow inbox">
      <section className="stack" aria-label="Approvals">
        <h2>Waiting for you</h2>
        <Approvals />
      </section>
      <div className="stack">
        <Surfaces />
        <Grants />
        <Finalizations />
      </div>
    </div>
  );
}

export function SessionsPage({ id }: { id?: string }): ReactNode {
  const chat = id === "new" ? <NewChat /> : id && <Chat key={id} id={id} />;
  return (
    <div className={id ? "sessions chatting" : "sessions"}>
      <SessionList current={id} />
      {chat || <Inbox />}
    </div>
  );
}
