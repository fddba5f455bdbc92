// Marks a process tree on Linux. The marker is a random soft limit on file locks: the kernel does
// not enforce RLIMIT_LOCKS, every descendant inherits it through fork, exec, setsid and `env -i`,
// and /proc/PID/limits shows it.
import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readProcFile } from './table.ts';

export const LIMIT_LABEL = 'Max file locks';
const LIMIT_PATTERN = new RegExp(`^${LIMIT_LABEL} +(\\w+) +(\\w+)`, 'm');

function readLockLimits(pid: number | 'self') {
  const [, soft, hard] = LIMIT_PATTERN.exec(readProcFile(`${pid}/limits`) ?? '') ?? [];
  return { soft, hard };
}

/** Node has no setrlimit, and a shell would alter the environment. PATH is not trusted for this. */
const prlimitPath =
  process.platform === 'linux' && readLockLimits('self').hard === 'unlimited'
    ? ['/usr/bin/prlimit', '/bin/prlimit', '/run/current-system/sw/bin/prlimit'].find(existsSync)
    : undefined;

export interface MarkedCommand {
  file: string;
  args: string[];
  /** Undefined on a host that cannot mark processes. The command is then unchanged. */
  marker?: number;
}

/** Returns a command that sets a new marker and then executes `file` in the same process. */
export function markCommand(file: string, args: string[]): MarkedCommand {
  if (!prlimitPath) return { file, args };
  const marker = randomInt(2 ** 40, 2 ** 48);
  return { file: prlimitPath, args: [`--locks=${marker}:`, '--', file, ...args], marker };
}

export function hasMarker(pid: number, marker: number): boolean {
  return readLockLimits(pid).soft === String(marker);
}
