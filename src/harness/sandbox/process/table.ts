// Lists the processes of a POSIX host.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode } from '../../util/errors.ts';

/** Up to this many forks, probing each new PID is faster than listing /proc, and PIDs cannot cycle. */
const MAX_PROBED_FORKS = 2000;
const READS_PER_YIELD = 200;

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** Known on Linux only. */
  session?: number;
  /** Every thread has exited, and the parent has not yet collected the status. */
  zombie: boolean;
}

/** A process, and the host's fork count from just before it started. */
export interface ScanOrigin {
  pid: number;
  forkCount: number;
}

/** Both options apply on Linux only. */
interface ScanOptions {
  /** The list may then omit processes that are older than it, and may include threads. */
  origin?: ScanOrigin;
  /** Called during the scan, so any child that the process has forked by then is listed too. */
  onRow?: (row: ProcessRow) => void;
}

/** Returns undefined if the process has exited or belongs to another user. Throws on any other error. */
export function readProcFile(name: string): string | undefined {
  try {
    return readFileSync(`/proc/${name}`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}

/** The processes and threads created since boot, or NaN if the host does not report them. */
export function readForkCount(): number {
  if (process.platform !== 'linux') return NaN;
  return Number(/^processes ([1-9]\d*)/m.exec(readProcFile('stat') ?? '')?.[1]);
}

const readLastPid = () => Number(readProcFile('loadavg')?.split(' ')[4] ?? 0);

const listAllPids = () => readdirSync('/proc').map(Number).filter(Number.isInteger);

/** PIDs are assigned in ascending order, so `last` is below `first` only after they have wrapped. */
function listPidRange(first: number, last: number): number[] {
  if (last < first || last - first > MAX_PROBED_FORKS) return listAllPids();
  const pids = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  return pids.filter((pid) => existsSync(`/proc/${pid}`));
}

/** Also yields PIDs assigned during the scan, so that a process cannot hide by forking and exiting. */
function* scanPids(origin: ScanOrigin | undefined): Generator<number> {
  let lastPid = readLastPid();
  const isRecent = origin && readForkCount() - origin.forkCount <= MAX_PROBED_FORKS;
  yield* isRecent ? listPidRange(origin.pid, lastPid) : listAllPids();
  for (let nextPid = readLastPid(); nextPid !== lastPid; nextPid = readLastPid()) {
    yield* listPidRange(lastPid + 1, nextPid);
    lastPid = nextPid;
  }
}

function readProcRow(pid: number): ProcessRow | undefined {
  const stat = readProcFile(`${pid}/stat`);
  if (!stat) return undefined;
  // The second field is the program's name in parentheses, and may contain any character.
  const [state = '', ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [parent = 0, group = 0, session] = fields.map(Number);
  const threadCount = Number(fields[16]);
  return { pid, parent, group, session, zombie: /[ZX]/.test(state) && threadCount <= 1 };
}

async function listFromProc({ origin, onRow }: ScanOptions): Promise<ProcessRow[]> {
  const rows = new Map<number, ProcessRow>();
  let readCount = 0;
  for (const pid of scanPids(origin)) {
    const row = readProcRow(pid);
    if (row) {
      rows.set(pid, row);
      onRow?.(row);
    }
    if (++readCount % READS_PER_YIELD === 0) await yieldToEventLoop();
  }
  return [...rows.values()];
}

async function listFromPs(): Promise<ProcessRow[]> {
  const columns = ['pid', 'ppid', 'pgid', 'stat'].flatMap((column) => ['-o', `${column}=`]);
  const { stdout } = await promisify(execFile)('/bin/ps', ['-A', ...columns]);
  return stdout
    .trim()
    .split('\n')
    .map((line) => {
      const fields = line.trim().split(/\s+/);
      const [pid = 0, parent = 0, group = 0] = fields.map(Number);
      return { pid, parent, group, zombie: /^[ZX]/.test(fields[3] ?? '') };
    });
}

export function listProcesses(options: ScanOptions = {}): Promise<ProcessRow[]> {
  return process.platform === 'linux' ? listFromProc(options) : listFromPs();
}

/** Whether the group, or on Windows the process, is known to have exited. */
export function isGroupEmpty(group: number): boolean {
  try {
    process.kill(process.platform === 'win32' ? group : -group, 0);
    return false;
  } catch (error) {
    return hasCode(error, 'ESRCH');
  }
}
