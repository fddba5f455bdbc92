// Finds unused builds. Runs may be in any number of stores, so each build records the stores that used it.
import { readFile, readdir, stat, utimes } from 'node:fs/promises';
import path from 'node:path';
import { hasCode, ignoreNotFound } from '../util/errors.ts';
import { computeSha256 } from '../util/json.ts';
import { replaceFile } from '../util/replace-file.ts';
import { withStoredRun } from '../journal/access.ts';
import { realDisk } from '../util/disk.ts';
import { fileStore } from '../stores/file-store.ts';
import { isPostgres } from '../stores/postgres/store.ts';
import type { Store } from '../stores/store.ts';
import { isDigest, removeBuild, listStoredDigests, getUsersDirectory } from './builds.ts';
import { PluginRecords } from './records.ts';

export interface PruneRequest {
  store: Store;
  before: number;
  dryRun?: boolean;
  /** The ids of the store's runs that a dry run would have deleted. */
  deleted: string[];
}

/** A run is stored only once its servers have started. */
const MIN_IDLE_MS = 3_600_000;

/** Empty for a store with no identifying location. */
const getStoreLocation = (store: Store) => store.folder ?? (isPostgres(store) ? store.address : '');

/**
 * Names the marker for the store at `location`. The name includes a directory's inode, so that a
 * new directory at the same path is not mistaken for one that was moved away with its runs.
 */
async function buildMarkerName(location: string): Promise<string> {
  const stats = path.isAbsolute(location)
    ? await ignoreNotFound(stat(location, { bigint: true }))
    : undefined;
  return computeSha256(stats ? `${location}\0${stats.ino}` : location);
}

/** Call before a run of the store can pin the build. */
export async function recordUse(pluginsDir: string, digest: string, store?: Store): Promise<void> {
  // The pin may come from a shared store.
  if (!isDigest(digest)) return;
  const users = getUsersDirectory(pluginsDir, digest);
  try {
    await utimes(users, new Date(), new Date());
    if (!store?.durable) return;
    if (store.folder) await realDisk.makeDirectory(store.folder);
    const marker = path.join(users, await buildMarkerName(getStoreLocation(store)));
    if (await realDisk.exists(marker)) return;
    await replaceFile(marker, getStoreLocation(store), 0o600);
    await realDisk.flushDirectory(users);
  } catch (error) {
    // A build without a users directory is never pruned, and a read-only one cannot be.
    if (!hasCode(error, 'ENOENT', 'EROFS', 'EACCES', 'EPERM')) throw error;
  }
}

/** Returns the stores that have used a build. Undefined if the build must be kept regardless. */
async function listStoresIfIdle(users: string, since: number): Promise<string[] | undefined> {
  if (!(await realDisk.exists(users)) || (await stat(users)).mtimeMs >= since) return undefined;
  const locations: string[] = [];
  for (const name of (await readdir(users)).filter(isDigest)) {
    const location = await readFile(path.join(users, name), 'utf8');
    // The second form is that of a marker without an inode.
    if (name !== (await buildMarkerName(location)) && name !== computeSha256(location))
      return undefined;
    locations.push(location);
  }
  return locations;
}

/** Searches the raw bytes, so that a damaged run retains its build too. */
async function listPinnedDigests(
  store: Store,
  digests: string[],
  except: string[] = [],
): Promise<string[]> {
  const pinned = new Set<string>();
  for (const id of new Set(await store.ids()).difference(new Set(except))) {
    const manifest = await withStoredRun(store, id, (run) => run.get('run.json')).catch(
      (error: unknown) => {
        if (!hasCode(error, 'not_found')) throw error;
      },
    );
    for (const digest of digests) if (manifest?.includes(digest)) pinned.add(digest);
  }
  return [...pinned];
}

async function listUnusedBuilds(pluginsDir: string, { store, before, deleted }: PruneRequest) {
  const records = new PluginRecords(pluginsDir);
  const installed = await Promise.all((await records.listIds()).map((id) => records.get(id)));
  const needed = new Set(
    installed.flatMap(({ builds, link }) => [...builds, link?.build].map((it) => it?.digest)),
  );
  const since = Math.min(before, Date.now() - MIN_IDLE_MS);
  const idle = new Map<string, string[]>();
  for (const digest of await listStoredDigests(pluginsDir)) {
    const locations =
      !needed.has(digest) && (await listStoresIfIdle(getUsersDirectory(pluginsDir, digest), since));
    if (locations) idle.set(digest, locations);
  }
  if (idle.size === 0) return [];

  const digests = [...idle.keys()];
  const pinned = await listPinnedDigests(store, digests, deleted);
  for (const location of new Set([...idle.values()].flat())) {
    if (location && location === getStoreLocation(store)) continue;
    const used = digests.filter((digest) => idle.get(digest)?.includes(location));
    // A missing directory may have been moved, or be on an unmounted disk.
    const exists = path.isAbsolute(location) && (await realDisk.exists(location));
    pinned.push(
      ...(exists ? await listPinnedDigests(fileStore(location), digests).catch(() => used) : used),
    );
  }
  return digests.filter((digest) => !pinned.includes(digest));
}

/** Deletes the builds that are certain to be neither installed nor pinned, and returns their digests. */
export async function pruneBuilds(pluginsDir: string, request: PruneRequest): Promise<string[]> {
  // A record or a run that cannot be read could name any build.
  const findUnused = () => listUnusedBuilds(pluginsDir, request).catch((): string[] => []);
  // The lock is taken only when there is work, since the directory may be missing or read-only.
  const found = await findUnused();
  if (request.dryRun || found.length === 0) return found;
  return new PluginRecords(pluginsDir).withLock(async () => {
    const digests = await findUnused();
    for (const digest of digests) await removeBuild(pluginsDir, digest);
    return digests;
  });
}
