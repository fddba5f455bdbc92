// The installed plugins: one small file each, replaced atomically, under one lock for all changes.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pluginId } from '../config/fields.ts';
import { hasCode, ignoreNotFound, getErrorMessage, ReinsError } from '../util/errors.ts';
import { computeJsonDigest } from '../util/json.ts';
import { realDisk } from '../util/disk.ts';
import { writeBytes } from '../tools/workspace/files.ts';
import type { PluginBuild, PluginSettings } from '../config/plugin-api.ts';

export interface PluginRecord {
  /** The reviewed builds, most recently used first. The first is active, unless `link` is set. */
  builds: PluginBuild[];
  /** `build` is what the directory held when it was linked. */
  link?: { folder: string; build: PluginBuild };
  enabled: boolean;
  installedAt: number;
  settings: PluginSettings;
}

const LOCK_RETRY_MS = 25;
const EXTENSION = '.json';

export class PluginRecords {
  readonly #pluginsDir: string;
  readonly #directory: string;

  constructor(pluginsDir: string) {
    this.#pluginsDir = pluginsDir;
    this.#directory = path.join(pluginsDir, 'installed');
  }

  #getPath(id: string): string {
    return path.join(this.#directory, id + EXTENSION);
  }

  async listIds(): Promise<string[]> {
    const names = (await ignoreNotFound(realDisk.list(this.#directory))) ?? [];
    return names
      .filter((name) => name.endsWith(EXTENSION))
      .map((name) => name.slice(0, -EXTENSION.length))
      .filter((id) => pluginId.safeParse(id).success)
      .sort();
  }

  async find(id: string): Promise<PluginRecord | undefined> {
    if (!pluginId.safeParse(id).success) return undefined;
    try {
      const text = await readFile(this.#getPath(id), 'utf8');
      const { checksum, ...record } = JSON.parse(text) as PluginRecord & { checksum: string };
      if (checksum !== computeJsonDigest(record)) throw new Error('it has been edited or damaged');
      return record;
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return undefined;
      const message = `${this.#getPath(id)} cannot be read: ${getErrorMessage(error)}. Remove the plugin ${id}, and install it again.`;
      throw new ReinsError('damaged', message);
    }
  }

  async createNotFoundError(id: string): Promise<ReinsError> {
    const ids = (await this.listIds()).join(', ') || 'none';
    return new ReinsError('not_found', `The plugin "${id}" is not installed. Installed: ${ids}.`);
  }

  async get(id: string): Promise<PluginRecord> {
    return (await this.find(id)) ?? Promise.reject(await this.createNotFoundError(id));
  }

  async put(id: string, record: PluginRecord): Promise<void> {
    const text = JSON.stringify({ ...record, checksum: computeJsonDigest(record) });
    const file = this.#getPath(id);
    const name = path.relative(this.#pluginsDir, file).replaceAll(path.sep, '/');
    await writeBytes({ file, name }, Buffer.from(text));
  }

  async delete(id: string): Promise<void> {
    await realDisk.remove(this.#getPath(id));
    await realDisk.flushDirectory(this.#directory);
  }

  /** Runs `work` under a cross-process lock, which the kernel releases if its holder dies. */
  async withLock<T>(work: () => Promise<T>): Promise<T> {
    try {
      await realDisk.makeDirectory(this.#pluginsDir);
      const file = path.join(this.#pluginsDir, 'lock');
      await writeFile(file, '', { flag: 'a', mode: 0o600 });
      const lock = await realDisk.openLock(file, 'r+');
      try {
        while (!lock.tryLock('exclusive')) await setTimeout(LOCK_RETRY_MS);
        return await work();
      } finally {
        await lock.close();
      }
    } catch (error) {
      if (error instanceof ReinsError) throw error;
      const message = `The plugins in ${this.#pluginsDir} could not be changed: ${getErrorMessage(error)}.`;
      throw new ReinsError('store_failed', message, { cause: error });
    }
  }
}

export function getActiveBuild({ link, builds: [installed] }: PluginRecord): PluginBuild {
  const build = link?.build ?? installed;
  if (!build) throw new Error('A record has a link or a build.');
  return build;
}
