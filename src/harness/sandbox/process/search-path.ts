import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A shell profile that waits for input must not block every server. */
const SHELL_TIMEOUT_MS = 10_000;

let loginPath: Promise<string | undefined> | undefined;

async function readLoginShellPath(): Promise<string | undefined> {
  const { shellEnv } = await import('shell-env');
  const env = await Promise.race([shellEnv(), sleep(SHELL_TIMEOUT_MS, undefined, { ref: false })]);
  return env?.PATH;
}

/** An empty or unset PATH would make programs search the current directory. */
const DEFAULT_PATH = process.platform === 'win32' ? 'C:\\Windows\\System32' : '/usr/bin:/bin';

/** Drops empty and relative entries, which resolve in a directory that an agent may write to. */
const listAbsoluteEntries = (text = '') =>
  text.split(path.delimiter).filter((entry) => path.isAbsolute(entry.replace(/^"/, '')));

/**
 * The operator's PATH. A desktop gives its apps a minimal one, so the console queries the login
 * shell, once. Entries that only this process has, such as a virtual environment's, come first.
 */
export async function getSearchPath(): Promise<string> {
  const { PATH, ELECTRON_RUN_AS_NODE } = process.env;
  const isDesktopApp = process.versions.electron && !ELECTRON_RUN_AS_NODE;
  const login = isDesktopApp ? listAbsoluteEntries(await (loginPath ??= readLoginShellPath())) : [];
  const own = listAbsoluteEntries(PATH).filter((directory) => !login.includes(directory));
  return [...own, ...login].join(path.delimiter) || DEFAULT_PATH;
}
