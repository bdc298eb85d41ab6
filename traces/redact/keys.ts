/** A key with case and punctuation taken out, so that `apiKey`, `API_KEY` and `api-key` are one. */
export function compactKey(key: string): string {
  return key.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

const ANYWHERE = /passw(?:or)?d|passphrase|secret(?!ar)/;
// "tokens" alone is a count, so the plural needs a word before it that says otherwise.
const AT_THE_END =
  /(?:token|(?:access|refresh|auth|api|bearer)tokens|(?:api|access|private|signing|encryption|master|license|account|subscription|auth|ssh)keys?|authorization|cookies?|credentials?|passcode|jwt)\d{0,3}$/;
const LAST_WORD = /(?:^|[_.-])(?:auth|pass)$|[_.-]pwd?$/i;
// Here case tells: STRIPE_KEY from sort_key, dbPass from bypass, and a connection string's Pwd from the shell's PWD.
const BY_CASE = /^[A-Z\d_]+_KEY$|[a-z](?:Pass|Pwd)$|^[Pp]wd$/;
// The name of a place where a secret is kept is no secret, and error messages need it.
const POINTER = /(?:env|file|path)$/;

export function isSecretKey(key: string): boolean {
  const compact = compactKey(key);
  return (
    AT_THE_END.test(compact) ||
    LAST_WORD.test(key) ||
    BY_CASE.test(key) ||
    (ANYWHERE.test(compact) && !POINTER.test(compact))
  );
}
