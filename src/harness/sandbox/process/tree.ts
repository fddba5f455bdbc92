import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import path from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setImmediate as pollForIo, setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'cross-spawn';
import { hasCode } from '../../util/errors.ts';
import type { ServerProcess } from '../../config/tool.ts';
import { describeProcess, GroupTracker } from './group-tracker.ts';
import { markCommand } from './marker.ts';
import { readForkCount } from './table.ts';
import { startWatchdog } from './watchdog.ts';

const STDIN_CLOSE_TIMEOUT_MS = 500;
const SIGTERM_TIMEOUT_MS = 1500;
const SIGKILL_TIMEOUT_MS = 5000;
const DRAIN_TIMEOUT_MS = 2000;
const MAX_SHEBANG_BYTES = 256;

const isWindows = process.platform === 'win32';

export interface Launch {
  /** The absolute path of a file that exists. */
  file: string;
  args: string[];
  /** A directory that exists. */
  cwd: string;
  /** The whole environment. Windows adds the few variables that every program requires. */
  env: Record<string, string>;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** We signalled it, so `code` and `signal` do not indicate an error of its own. */
  forced: boolean;
}

/** A child and its descendants. They end with the child, with `stop`, or with this process. */
export interface ProcessTree {
  /** On POSIX, the child's `pid` is also the id of its process group and session. */
  readonly process: ServerProcess;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly exited: Promise<Exit>;
  /**
   * Ends the tree and reads its output to the end, which the caller must be consuming. True only
   * if every descendant is known to have ended. Never rejects, and may be called again.
   */
  stop(): Promise<boolean>;
}

function resolvesWithin(timeoutMs: number, promise: Promise<unknown>): Promise<boolean> {
  const timeout = sleep(timeoutMs, undefined, { ref: false }).then(() => pollForIo(false));
  return Promise.race([promise.then(() => true), timeout]);
}

function signalGroups(groups: Iterable<number>, signal: NodeJS.Signals): void {
  for (const group of groups) {
    try {
      process.kill(-group, signal);
    } catch {
      // The group has exited, or belongs to another user. The next scan shows which.
    }
  }
}

/** Each group gets one SIGTERM, also one that is created meanwhile. */
async function terminateGroups(tracker: GroupTracker): Promise<boolean> {
  let signalled = new Set<number>();
  const sendSigterm = () => {
    signalGroups(tracker.groups.difference(signalled), 'SIGTERM');
    signalled = tracker.groups;
  };
  return (
    (await tracker.waitUntilEmpty(SIGTERM_TIMEOUT_MS, sendSigterm)) ||
    tracker.waitUntilEmpty(SIGKILL_TIMEOUT_MS, () => signalGroups(tracker.groups, 'SIGKILL'))
  );
}

/** taskkill finds descendants through their parent, so the child is not asked to exit first. */
async function terminateOnWindows(pid: number, tracker: GroupTracker): Promise<boolean> {
  const args = ['/pid', String(pid), '/t', '/f'];
  // Windows resolves a bare name in the current directory first, where an agent may write.
  const taskkill = path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  await new Promise((resolve) => execFile(taskkill, args, { windowsHide: true }, resolve));
  return tracker.waitUntilEmpty(SIGKILL_TIMEOUT_MS);
}

const createInterpreterError = (file: string) =>
  new Error(`${file} names an interpreter that does not exist`);

/** prlimit would report a missing interpreter as exit code 127, as if `file` had run. */
function assertInterpreterExists(file: string, cwd: string): void {
  const header = Buffer.alloc(MAX_SHEBANG_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    readSync(descriptor, header);
  } catch {
    // A binary can be executable without being readable.
    return;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  const interpreter = /^#![ \t]*([^ \t\n\0]+)/.exec(header.toString())?.[1];
  if (interpreter && !existsSync(path.resolve(cwd, interpreter)))
    throw createInterpreterError(file);
}

/** Starts a program without a shell. If the spawn fails, rejects and leaves no process. */
export async function startTree({ file, args, cwd, env }: Launch): Promise<ProcessTree> {
  const command = markCommand(file, args);
  const { marker } = command;
  if (marker) assertInterpreterExists(file, cwd);
  // On Windows, Node's own job object ends the child when we die.
  const watchdog = isWindows ? undefined : await startWatchdog(marker);
  try {
    const forkCount = readForkCount();
    const child = spawn(command.file, command.args, {
      cwd,
      // Node propagates its own NODE_V8_COVERAGE unless the key is present.
      env: { NODE_V8_COVERAGE: undefined, ...env },
      detached: !isWindows,
      windowsHide: true,
    });
    const { pid, stdin, stdout, stderr } = child;
    if (pid === undefined) {
      const [error] = (await once(child, 'error')) as [Error];
      if (!hasCode(error, 'ENOENT')) throw error;
      throw existsSync(cwd)
        ? createInterpreterError(file)
        : new Error(`cwd (${cwd}) does not exist`);
    }
    watchdog?.watch(pid);
    const root = describeProcess(pid, marker);
    const tracker = new GroupTracker(root, { pid, forkCount });
    // A broken pipe shows as an exit, or as a failed write's callback.
    for (const stream of [stdin, stdout, stderr]) stream.on('error', () => {});
    let forced = false;
    const exited = new Promise<Exit>((resolve) =>
      child.once('exit', (code, signal) => resolve({ code, signal, forced })),
    );
    const drained = new Promise((resolve) => child.once('close', resolve));

    // As MCP prescribes for stdio: the end of input, then SIGTERM, then SIGKILL.
    const terminate = async () => {
      const isRunning = child.exitCode === null && child.signalCode === null;
      if (isWindows) {
        forced = isRunning;
        return isRunning && terminateOnWindows(pid, tracker);
      }
      if (isRunning) {
        // Once a parent has exited, only the marker links its children to this tree.
        await tracker.scan();
        stdin.end();
        forced = !(await resolvesWithin(STDIN_CLOSE_TIMEOUT_MS, exited));
      }
      return terminateGroups(tracker);
    };
    const stopAndDrain = async () => {
      const terminated = await terminate();
      watchdog?.dismiss();
      // A pipe that stays open is held by a process that the scan did not find.
      const closed = await resolvesWithin(DRAIN_TIMEOUT_MS, drained);
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      return terminated && closed && marker !== undefined;
    };
    let stopping: Promise<boolean> | undefined;
    const stop = () => (stopping ??= stopAndDrain());
    void exited.then(stop);
    return { process: root, stdin, stdout, stderr, exited, stop };
  } catch (error) {
    watchdog?.dismiss();
    throw error;
  }
}
