import type { ReactNode } from "react";
import { Problem } from "../ui/states.tsx";
import { useTitle } from "./route.ts";

export function SignIn({ problem }: { problem?: string }): ReactNode {
  useTitle("Sign in");
  const elsewhere = location.origin === "http://127.0.0.1:7420" ? "" : ` --url ${location.origin}`;
  return (
    <main className="sign-in">
      <img src="icon.svg" alt="" width={44} height={44} />
      <h1>Sign in to Athar</h1>
      <Problem message={problem} />
      <p className="muted">Run this where Athar is installed, and open the link that it prints.</p>
      <pre className="code command">athar dashboard{elsewhere}</pre>
    </main>
  );
}
