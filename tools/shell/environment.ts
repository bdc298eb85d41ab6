import { delimiter, isAbsolute } from "node:path";

const INHERITED =
  /^(HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|XDG_[A-Z]+_(HOME|DIRS?)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(JAVA|CARGO|RUSTUP|PNPM|VOLTA|ANDROID|GEM)_HOME|GO(PATH|ROOT)|NVM_DIR|PYENV_ROOT|VIRTUAL_ENV|CONDA_PREFIX)$/;

/**
 * What a program that Athar starts may see. An allow-list, since a key can have any name.
 * ATHAR_AGENT makes Athar's own command line refuse to start, however a script reaches it.
 */
export function childEnvironment(env: NodeJS.ProcessEnv): Record<string, string> {
  const inherited = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && INHERITED.test(name) ? [[name, value]] : [],
  );
  // A relative entry would let a file in the workspace stand in for a granted command.
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const PATH = folders.join(delimiter) || "/usr/local/bin:/usr/bin:/bin";
  return { ...Object.fromEntries(inherited), PATH, ATHAR_AGENT: "1" };
}
