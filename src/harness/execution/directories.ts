// The directories that a run uses, and whether each is still the one that the run began with.
import { type BigIntStats, statSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import type { AgentSource } from '../config/snapshot.ts';
import { detectFileServer } from '../config/file-servers.ts';
import { getChildConfig, listDescendants } from '../config/child-agents.ts';
import { ReinsError } from '../util/errors.ts';
import { describeUnavailableDirectory } from '../journal/directory-message.ts';
import type { DirectoryIds, UnavailableDirectory } from '../journal/records.ts';
import type { RunState } from '../journal/state.ts';
import { type FileHandle, open } from 'node:fs/promises';
import type { Attempt } from './attempt.ts';

/** Each directory's path, with the binding of the server that uses it, or none for the working directory. */
type DirectoryUsers = Map<string, string | undefined>;

const usersByAgent = new WeakMap<AgentSource, DirectoryUsers>();

/** The working directory, each local server's `cwd` and each workspace root. Empty if nothing runs locally. */
function listDirectories(agent: AgentSource): DirectoryUsers {
  const cached = usersByAgent.get(agent);
  if (cached) return cached;
  const { config, workingDir } = agent;
  const configs = [
    config,
    ...listDescendants(config).flatMap((entry) => getChildConfig(entry) ?? []),
  ];
  const servers = configs
    .flatMap(({ mcp }) => mcp)
    .filter((server) => server.transport === 'stdio');
  const users: DirectoryUsers = new Map();
  if (servers.length > 0 || configs.some(({ commands, plugins }) => commands[0] ?? plugins[0]))
    users.set(workingDir, undefined);
  for (const server of servers) {
    const cwd = path.resolve(workingDir, server.cwd ?? '.');
    const fileServer = detectFileServer(server);
    for (const directory of [
      cwd,
      fileServer?.kind === 'workspace' ? path.resolve(cwd, fileServer.root) : cwd,
    ])
      if (!users.has(directory)) users.set(directory, server.binding);
  }
  usersByAgent.set(agent, users);
  return users;
}

/** The birth time distinguishes a reused inode. The device is omitted, since a remount can change it. */
const getDirectoryId = ({ ino, birthtimeNs }: BigIntStats) => `${ino}:${birthtimeNs}`;

/** Synchronous, since it runs before every call and the thread pool would cost more than the stat. */
function readDirectoryId(directory: string): string | null {
  try {
    const stats = statSync(directory, { bigint: true });
    return stats.isDirectory() ? getDirectoryId(stats) : null;
  } catch {
    // A disconnected mount fails with codes other than ENOENT.
    return null;
  }
}

export function readDirectoryIds(directories: Iterable<string>): DirectoryIds {
  return Object.fromEntries(
    Array.from(directories, (directory) => [directory, readDirectoryId(directory)]),
  );
}

const readCurrentIds = ({ agent }: RunState) => readDirectoryIds(listDirectories(agent).keys());

/** Ids that another host of a shared store recorded cannot be compared with local ones. */
function getRecordedIds({ directories }: RunState): DirectoryIds {
  return directories && (directories.host ?? hostname()) === hostname() ? directories.ids : {};
}

function hasCalledServer({ invocations, tools }: RunState, binding: string): boolean {
  return invocations
    .values()
    .some(
      ({ tool, sentAt }) => sentAt !== undefined && tools.get(tool)?.server?.binding === binding,
    );
}

/** A server's directory may be missing until the run has seen or used it: its first start creates it. */
function findUnavailableDirectory(
  state: RunState,
  currentIds: DirectoryIds,
): UnavailableDirectory | undefined {
  const recordedIds = getRecordedIds(state);
  let replaced: UnavailableDirectory | undefined;
  for (const [directory, binding] of listDirectories(state.agent)) {
    const [recordedId, currentId] = [recordedIds[directory], currentIds[directory]];
    if (!currentId) {
      if (recordedId || !binding || hasCalledServer(state, binding))
        return { path: directory, replaced: false };
    } else if (recordedId && recordedId !== currentId)
      replaced ??= { path: directory, replaced: true };
  }
  return replaced;
}

export function areDirectoriesAvailable(state: RunState): boolean {
  return !findUnavailableDirectory(state, readCurrentIds(state));
}

export function isWorkingDirAvailable(state: RunState): boolean {
  const { workingDir } = state.agent;
  const currentId = readDirectoryId(workingDir);
  return currentId !== null && currentId === (getRecordedIds(state)[workingDir] ?? currentId);
}

function assertAvailable(state: RunState, allowReplaced: boolean): void {
  const unavailable = findUnavailableDirectory(state, readCurrentIds(state));
  if (unavailable && !(unavailable.replaced && allowReplaced))
    throw new ReinsError('refused', describeUnavailableDirectory(unavailable));
}

/** For a revert. It compares each file first, so a restored copy is safe, but its server would create a missing root. */
export const assertDirectoriesExist = (state: RunState) => assertAvailable(state, true);

/** For the check of a write, whose effect would not show in another directory. */
export const assertDirectoriesUnchanged = (state: RunState) => assertAvailable(state, false);

/** Blocks a run's calls while one of its directories is missing or has been replaced. */
export class DirectoryGuard {
  readonly #attempt: Attempt;
  readonly #host: string | undefined;
  /**
   * A directory's id can change while it stays the same directory, as when overlayfs copies it up
   * on the first write. An open handle distinguishes that from a replacement.
   */
  readonly #handles = new Map<string, FileHandle | undefined>();

  constructor(attempt: Attempt, isStoreShared: boolean) {
    this.#attempt = attempt;
    this.#host = isStoreShared ? hostname() : undefined;
  }

  async #isSameDirectory(directory: string, currentId: string): Promise<boolean> {
    const stats = await this.#handles
      .get(directory)
      ?.stat({ bigint: true })
      .catch(() => undefined);
    return stats !== undefined && getDirectoryId(stats) === currentId;
  }

  /** Records each id that is new, or has changed without a replacement. Returns the current ids. */
  async recordIds(): Promise<DirectoryIds> {
    const { state } = this.#attempt;
    const currentIds = readCurrentIds(state);
    const recordedIds = getRecordedIds(state);
    let ids = recordedIds;
    for (const [directory, currentId] of Object.entries(currentIds)) {
      if (!currentId) continue;
      const recordedId = recordedIds[directory];
      if (currentId !== recordedId) {
        if (recordedId && !(await this.#isSameDirectory(directory, currentId))) continue;
        ids = { ...ids, [directory]: currentId };
      }
      if (!this.#handles.has(directory))
        this.#handles.set(directory, await open(directory).catch(() => undefined));
    }
    if (ids !== recordedIds)
      await this.#attempt.appendRecord({ type: 'directories_identified', ids, host: this.#host });
    return currentIds;
  }

  /** Returns true if calls may be sent. Otherwise records why the run must wait. */
  async verify(): Promise<boolean> {
    const { state } = this.#attempt;
    if (listDirectories(state.agent).size === 0) return true;
    const ids = await this.recordIds();
    const unavailable = findUnavailableDirectory(state, ids);
    if (!unavailable) return true;
    await this.#attempt.appendIfUnchanged({
      type: 'directory_unavailable',
      ...unavailable,
      ids,
      host: this.#host,
    });
    return false;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#handles.values().map(async (handle) => handle?.close()));
  }
}
