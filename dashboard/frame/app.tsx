import { type ReactNode, useEffect, useState } from "react";
import { signedInProfile, signIn } from "../http/login.ts";
import { happenings, type RequestError } from "../http/request.ts";
import { replace, useRoute } from "./route.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

interface Entry {
  profile?: string;
  problem?: string;
}

/** A spent link still lets in a browser that is signed in already. */
async function enter(code: string | undefined): Promise<Entry> {
  const refusal = code && (await signIn(code).catch((error: RequestError) => error.message));
  if (code) replace("#/overview");
  return signedInProfile().then(
    (profile) => ({ profile, problem: refusal || undefined }),
    (error: RequestError) => ({ problem: refusal || (error.status === 401 ? undefined : error.message) }),
  );
}

export function App(): ReactNode {
  const { parts } = useRoute();
  const code = parts[0] === "login" ? parts[1] : undefined;
  const [entry, setEntry] = useState<Entry>();
  const [firstCode] = useState(code);

  useEffect(() => {
    void enter(firstCode).then(setEntry);
    const leave = (): void => setEntry((entry) => (entry?.profile ? {} : entry));
    happenings.addEventListener("signed-out", leave);
    return () => happenings.removeEventListener("signed-out", leave);
  }, [firstCode]);

  // A link pasted into an open tab changes only the fragment.
  useEffect(() => {
    if (code && entry) location.reload();
  }, [code, entry]);

  if (!entry || code) return null;
  return entry.profile ? <Shell profile={entry.profile} /> : <SignIn problem={entry.problem} />;
}
