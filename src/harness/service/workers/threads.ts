// Starts worker threads that read the service's store, each over its own connections.
import { enableCompileCache } from 'node:module';
import { MessageChannel, type MessagePort, Worker, workerData } from 'node:worker_threads';
import { type Remote, expose, wrap } from 'comlink';
import type { IndexEvent } from '../../projections/runs/view-types.ts';
import { fileStore } from '../../stores/file-store.ts';
import { postgresStore } from '../../stores/postgres/store.ts';
import type { Store } from '../../stores/store.ts';
import { getBundledPath } from '../../util/home.ts';

type PasswordProvider = () => Promise<string>;

export type StoreLocation = { dir: string } | { url: string; password?: PasswordProvider };

interface WorkerData {
  port: MessagePort;
  /** The secret store is on the main thread, and may receive the password only later. */
  passwordPort?: MessagePort;
  location: StoreLocation;
  indexFile: string;
}

export const openStoreAt = (location: StoreLocation): Store =>
  'dir' in location ? fileStore(location.dir) : postgresStore(location.url, location.password);

export function startThread<Api>(
  script: string,
  location: StoreLocation,
  options: {
    indexFile?: string;
    onEvent?: (event: IndexEvent) => void;
    onCrash: (error: Error) => void;
  },
): Remote<Api> {
  const { indexFile = '', onEvent = () => {}, onCrash } = options;
  const [apiChannel, passwordChannel] = [new MessageChannel(), new MessageChannel()];
  const password = 'url' in location ? location.password : undefined;
  if (password) expose(password, passwordChannel.port1);
  const input: WorkerData = {
    port: apiChannel.port2,
    passwordPort: password && passwordChannel.port2,
    location: 'url' in location ? { url: location.url } : location,
    indexFile,
  };
  new Worker(getBundledPath('dist', 'node', script), {
    workerData: input,
    // A thread does not inherit the compile cache.
    env: { ...process.env, NODE_COMPILE_CACHE: enableCompileCache().directory ?? '' },
    transferList: [apiChannel.port2, passwordChannel.port2],
  })
    .on('message', onEvent)
    .on('error', onCrash);
  return wrap<Api>(apiChannel.port1);
}

/** On the worker thread: opens the store that was passed to `startThread`. */
export function initializeThread(): { port: MessagePort; store: Store; indexFile: string } {
  const { port, passwordPort, location, indexFile } = workerData as WorkerData;
  const getPassword = passwordPort && wrap<PasswordProvider>(passwordPort);
  const password = getPassword && (() => getPassword());
  return { port, indexFile, store: openStoreAt({ ...location, password }) };
}
