// The SQLite indexes of the ledger and the console hold copies of runs' text. This finds their
// files without loading SQLite.
import { globSync, rmSync } from 'node:fs';
import path from 'node:path';
import { getReinsHome } from '../../util/home.ts';

const INDEX_PATTERNS = ['ledger/*.sqlite{,-wal}', 'console/*/index*.sqlite{,-wal}'];

/**
 * Lists the indexes of all stores, since one store can be opened under several paths or URLs.
 * Includes an index of which only the write-ahead log remains.
 */
export function listIndexFiles(): string[] {
  const home = getReinsHome();
  const names = globSync(INDEX_PATTERNS, { cwd: home }).map((name) => name.replace(/-wal$/, ''));
  return Array.from(new Set(names), (name) => path.join(home, name));
}

/** A process that has the index open notices the missing file and rebuilds it. */
export function removeIndexFile(file: string): void {
  for (const suffix of ['', '-wal', '-shm', '-lock']) rmSync(file + suffix, { force: true });
}
