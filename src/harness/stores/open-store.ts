import { fileStore } from './file-store.ts';
import { postgresStore } from './postgres/store.ts';
import type { Store } from './store.ts';

/** Opens the database at `url` if set, or else the directory `dir`. End with `store.close?.()`. */
export function openStore(location: { url: string } | { url?: string; dir: string }): Store {
  const { url } = location;
  return !url && 'dir' in location ? fileStore(location.dir) : postgresStore(url ?? '');
}
