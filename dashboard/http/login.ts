import { happenings, open, PROOF, send } from "./request.ts";

const PATH = "/dashboard/login";

export async function signIn(code: string): Promise<void> {
  const { proof } = await send<{ proof: string }>("POST", PATH, { code });
  localStorage.setItem(PROOF, proof);
}

/** Undefined if this browser has no login. */
export async function signedInProfile(): Promise<string | undefined> {
  if (!localStorage.getItem(PROOF)) return undefined;
  return (await (await open(PATH)).json()).profile;
}

export async function signOut(): Promise<void> {
  await send("DELETE", PATH);
  localStorage.removeItem(PROOF);
  happenings.dispatchEvent(new Event("signed-out"));
}
