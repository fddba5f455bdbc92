import type { HostCalls } from '../../harness/runtime/entries/plugin-protocol.ts';

/** What a plugin reaches the world through. `fetch` rejects with an error that has a `tag`. */
export type Host = Pick<
  HostCalls,
  'fetch' | 'readFile' | 'listFolder' | 'writeFile' | 'removeFile'
>;
