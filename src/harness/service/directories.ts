import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { getReinsHome } from '../util/home.ts';
import { computeSha256 } from '../util/json.ts';
import { getDisplayAddress } from '../stores/postgres/address.ts';

export interface Directories {
  user: string;
  runs: string;
  /** A database that the environment names instead of `runs`. */
  storeUrl?: string;
  /** An argument or the environment selected the store, so Settings cannot. */
  pinned: boolean;
  agents: string;
  plugins: string;
  /** The examples' working directory. It is outside `REINS_HOME`, which no tool may access. */
  examples: string;
  /** Settings, which are shared by all stores. */
  console: string;
  /** The index, the keys and the window's own storage. Each pinned store has its own, and so its own app instance. */
  profile: string;
}

export function resolveDirectories(args: string[]): Directories {
  const options = { 'state-dir': { type: 'string' } } as const;
  // Not strict, since Chromium's switches are among the arguments.
  const stateDir = parseArgs({ args, options, strict: false }).values['state-dir'];
  const home = getReinsHome();
  const runs = typeof stateDir === 'string' ? path.resolve(stateDir) : path.join(home, 'runs');
  const hasStateDir = typeof stateDir === 'string';
  const storeUrl = (!hasStateDir && process.env.REINS_STORE) || undefined;
  return {
    storeUrl,
    pinned: hasStateDir || storeUrl !== undefined,
    user: os.homedir(),
    runs,
    agents: path.join(home, 'agents'),
    plugins: path.join(home, 'plugins'),
    examples: path.join(os.homedir(), 'Reins examples'),
    console: path.join(home, 'console'),
    profile: path.join(
      home,
      'console',
      computeSha256(storeUrl ? getDisplayAddress(storeUrl) : runs).slice(0, 12),
    ),
  };
}
