// Finds the remaining processes of a tree. Nothing here sends a signal.
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerProcess } from '../../config/tool.ts';
import { hasMarker } from './marker.ts';
import { isGroupEmpty, listProcesses, type ProcessRow, type ScanOrigin } from './table.ts';

/** Long enough for the watchdog of a driver that has only just died. */
const WATCHDOG_WAIT_MS = 2000;
const MAX_POLL_INTERVAL_MS = 100;

const readPidNamespace = () => readlinkSync('/proc/self/ns/pid');

export function describeProcess(pid: number, marker: number | undefined): ServerProcess {
  return { host: hostname(), pid, ...(marker && { marker, pidNamespace: readPidNamespace() }) };
}

/**
 * Tracks the process groups of a tree. Its root leads a session, and a process can join a group
 * only within its own session, so a group that contains one descendant contains only descendants.
 */
export class GroupTracker {
  /** The groups with a live member at the last scan. An empty group is dropped, since its id can be reused. */
  groups: Set<number>;
  readonly #marker: number | undefined;
  readonly #origin: ScanOrigin | undefined;

  constructor({ pid, marker }: ServerProcess, origin?: ScanOrigin) {
    this.groups = new Set([pid]);
    this.#marker = marker;
    this.#origin = origin;
  }

  async #findGroups(): Promise<number[]> {
    if (process.platform !== 'linux') {
      const occupied = [...this.groups].filter((group) => !isGroupEmpty(group));
      if (occupied.length === 0 || process.platform === 'win32') return occupied;
    }
    const marker = this.#marker;
    const members = new Set<ProcessRow>();
    const rows = await listProcesses({
      origin: this.#origin,
      onRow: (row) => marker && hasMarker(row.pid, marker) && members.add(row),
    });
    for (const row of rows)
      if (this.groups.has(row.group) || this.groups.has(row.session ?? row.group)) members.add(row);
    const children = Map.groupBy(rows, (row) => row.parent);
    for (const { pid } of members) for (const child of children.get(pid) ?? []) members.add(child);
    // Zombies do not count: in a container with no init they are never reaped.
    return [...members].filter(({ zombie, group }) => !zombie && group > 1).map((row) => row.group);
  }

  /** Updates `groups`. Returns false if a member is alive or the processes cannot be listed. */
  async scan(): Promise<boolean> {
    const liveGroups = await this.#findGroups().catch(() => undefined);
    this.groups = new Set(liveGroups ?? [...this.groups].filter((group) => !isGroupEmpty(group)));
    return liveGroups?.length === 0;
  }

  /** Scans until no member is alive, for at most `timeoutMs`. Calls `onAlive` after each other scan. */
  async waitUntilEmpty(timeoutMs: number, onAlive?: () => void): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    for (let intervalMs = 5; ; intervalMs = Math.min(intervalMs * 2, MAX_POLL_INTERVAL_MS)) {
      const isLastScan = performance.now() >= deadline;
      if (await this.scan()) return true;
      onAlive?.();
      if (isLastScan) return false;
      await sleep(intervalMs);
    }
  }
}

/**
 * Whether no process of a recorded tree can be found. Only with a `marker` does that cover every
 * descendant. A program that has reused the `pid` counts as a member.
 */
export async function hasStopped(root: ServerProcess): Promise<boolean> {
  const { host, pid, pidNamespace } = root;
  if (host !== hostname() || !Number.isInteger(pid) || pid <= 1) return false;
  if (pidNamespace && (process.platform !== 'linux' || pidNamespace !== readPidNamespace()))
    return false;
  return new GroupTracker(root).waitUntilEmpty(WATCHDOG_WAIT_MS);
}
