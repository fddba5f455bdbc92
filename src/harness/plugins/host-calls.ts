// The WIT world's imports that act outside the plugin. Both plugin implementations use them.
import { existsSync } from 'node:fs';
import { readdir, stat, unlink } from 'node:fs/promises';
import path from 'node:path';
import type { Effect } from '../config/config.ts';
import { hasCode } from '../util/errors.ts';
import { realDisk } from '../util/disk.ts';
import { Boundary, type WorkspacePath } from '../tools/workspace/boundary.ts';
import { readBytes, writeBytes } from '../tools/workspace/files.ts';
import { fetchFromGrantedHost, HttpError, type HttpRequest, type HttpResponse } from './http.ts';
import type { Access } from '../config/plugin-manifest.ts';

/** The grants whose directory a running plugin has used. Creating one again would split its writes. */
const usedGrants = new WeakSet<object>();

/** The host calls of one tool call or hook. A hook counts as a read. Error messages reach the model. */
export class HostCalls {
  /** Why a write's outcome is unknown, whatever the plugin later reports. */
  unanswered: string | undefined;
  readonly #reach: Access;
  readonly #effect: Effect;
  readonly #signal: AbortSignal;

  constructor(reach: Access, effect: Effect, signal: AbortSignal = new AbortController().signal) {
    this.#reach = reach;
    this.#effect = effect;
    this.#signal = signal;
  }

  /** Rejects only with an `HttpError`. */
  async fetch(request: HttpRequest): Promise<HttpResponse> {
    if (this.unanswered)
      throw new HttpError('denied', 'An earlier request of this write got no answer.');
    try {
      return await fetchFromGrantedHost(this.#reach.hosts, request, this.#signal);
    } catch (error) {
      if (this.#effect === 'write' && error instanceof HttpError && error.tag === 'unanswered')
        this.unanswered ??= error.message;
      throw error;
    }
  }

  async #access<T>(
    directory: string,
    input: string,
    use: Effect,
    work: (entry: WorkspacePath) => Promise<T>,
  ) {
    const { folders, protectedPaths } = this.#reach;
    const grant = Object.hasOwn(folders, directory) ? folders[directory] : undefined;
    if (!grant) throw new Error(`No folder is granted as ${JSON.stringify(directory)}.`);
    if (use === 'write' && grant.access !== 'write')
      throw new Error(`The folder "${directory}" is granted only for reading.`);
    if (use === 'write' && this.#effect !== 'write')
      throw new Error('Only a write tool may change files.');
    if (usedGrants.has(grant) && !existsSync(grant.path))
      throw new Error(`The directory granted as "${directory}" has been moved or deleted.`);
    try {
      // A boundary creates its root directory, which a read must not do.
      if (use === 'read') await stat(grant.path);
      const boundary = await Boundary.create(grant.path, protectedPaths);
      usedGrants.add(grant);
      return await work(await boundary.resolvePath(input));
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
      throw new Error(`The path ${JSON.stringify(input)} does not exist.`);
    }
  }

  readFile(directory: string, file: string): Promise<Uint8Array> {
    return this.#access(directory, file, 'read', readBytes);
  }

  listFolder(directory: string, subpath: string): Promise<{ name: string; isFolder: boolean }[]> {
    return this.#access(directory, subpath, 'read', async ({ file }) =>
      (await readdir(file, { withFileTypes: true }))
        .filter((entry) => entry.isFile() || entry.isDirectory())
        .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }))
        .sort((a, b) => (a.name < b.name ? -1 : 1)),
    );
  }

  async writeFile(directory: string, file: string, content: Uint8Array): Promise<void> {
    await this.#access(directory, file, 'write', (entry) =>
      writeBytes(entry, Buffer.from(content)),
    );
  }

  removeFile(directory: string, name: string): Promise<void> {
    return this.#access(directory, name, 'write', async ({ file }) => {
      await unlink(file);
      await realDisk.flushDirectory(path.dirname(file));
    });
  }
}
