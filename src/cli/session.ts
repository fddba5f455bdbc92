import path from 'node:path';
import {
  type Runtime,
  type RuntimeOptions,
  type Store,
  loadAgent,
  openStore,
} from '../harness/runtime/index.ts';
import { ReinsError } from '../harness/format/index.ts';
import { getReinsHome } from '../harness/runtime/entries/files.ts';
import { createHomeRuntime } from '../harness/runtime/entries/runs.ts';
import { type OutputOptions, printNote } from './output.ts';

export interface SessionOptions extends OutputOptions {
  stateDir?: string;
  store?: string;
  /** The agent whose runs in a shared store the command may drive. */
  config?: string;
}

export interface OneRunOptions extends SessionOptions {
  runId: string;
}

export interface ReadOptions extends SessionOptions {
  runId?: string;
  archive?: string;
}

/** The harness and the runs folder, for the length of one command. */
export interface Session {
  runtime: Runtime;
  store: Store;
}

export const runsDirOf = ({ stateDir }: SessionOptions) =>
  path.resolve(stateDir ?? path.join(getReinsHome(), 'runs'));

/** `--state-dir` wins over the environment. */
export const storeUrlOf = ({ store, stateDir }: Pick<SessionOptions, 'store' | 'stateDir'>) =>
  store ?? ((stateDir === undefined && process.env.REINS_STORE) || undefined);

/** For a command that uses `--config` only to match a run in a shared store. */
export function warnIfConfigUnused(options: SessionOptions): void {
  if (options.config !== undefined && storeUrlOf(options) === undefined)
    printNote(
      "--config is not used: outside a shared store, this command uses the run's own config.",
    );
}

export async function withSession<T>(
  {
    config,
    secret,
    lingerMs,
    ...place
  }: SessionOptions & Pick<RuntimeOptions, 'secret' | 'lingerMs'>,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const store = openStore({ url: storeUrlOf(place), dir: runsDirOf(place) });
  const runtime = createHomeRuntime({
    lingerMs,
    agents: async () => (config === undefined ? [] : [await loadAgent(config)]),
    secret,
  });
  try {
    return await work({ runtime, store });
  } finally {
    await runtime.close();
    await store.close?.();
  }
}

/** On a stored run, or on the one in an archive, which is verified first. */
export function withRun<T>(
  options: ReadOptions,
  work: (session: Session, runId: string) => Promise<T>,
): Promise<T> {
  const { archive, runId } = options;
  return withSession(options, async (session) => {
    if (archive !== undefined) {
      const { store, run } = await session.runtime.openArchive(archive);
      return work({ ...session, store }, runId ?? run.id);
    }
    if (runId !== undefined) return work(session, runId);
    throw new ReinsError('invalid_input', 'give --run-id ID or --archive FILE');
  });
}
