import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { LIMIT_LABEL } from './marker.ts';

/** How long a dismissed shell is kept for the next tree, which saves a fork of this process. */
const IDLE_TIMEOUT_MS = 2000;

// Prints the root's group and those of its descendants, from lines of "PID PARENT GROUP".
const DESCENDANT_GROUPS_AWK = `{ parent[$1] = $2; group[$1] = $3 }
END {
  for (pid in group)
    for (ancestor = pid; ancestor > 1 && ancestor in parent && depth[pid]++ < 1000; ancestor = parent[ancestor])
      if (group[ancestor] == root) { print group[pid]; break }
}`;

// Each input line is "MARKER:ROOT", where either may be empty, and the last line counts. The input
// ends when the pipe closes, which the kernel does however this process dies. SIGTERM is ignored,
// since an enclosing Reins sends it to all of its descendants. SIGKILL is repeated for processes
// that were forked during a scan.
const SCRIPT = `trap '' TERM
list_marked_groups() {
  [ -n "$marker" ] || return
  for limits in $(grep -ls "^${LIMIT_LABEL}  *$marker " /proc/[0-9]*/limits); do
    stat=$(cat "\${limits%limits}stat") && set -- \${stat##*) } && echo "$3"
  done
}
list_descendant_groups() {
  [ -n "$root" ] || return
  echo "$root"
  ps -A -o pid= -o ppid= -o pgid= | awk -v root="$root" '${DESCENDANT_GROUPS_AWK}'
}
signal_groups() {
  for group in $(printf '%s\\n' $2 | sort -u); do
    [ "$group" -gt 1 ] && kill -s "$1" -- "-$group" && echo "$group"
  done
}
while read line; do marker=\${line%:*} root=\${line#*:}; done
[ -n "$marker$root" ] || exit
groups=$(signal_groups TERM "$(list_descendant_groups; list_marked_groups)")
sleep 0.5
for _ in 1 2 3 4 5 6 7 8 9 10; do
  [ -n "$(signal_groups KILL "$groups $(list_marked_groups)")" ] || exit
  groups=
done`;

export interface Watchdog {
  watch(group: number): void;
  /** Call once the group has been terminated, since its id may then be reused. */
  dismiss(): void;
}

type Shell = ChildProcessByStdio<Writable, null, null>;

/** Each idle shell, with the timer that ends it. */
const idleShells = new Map<Shell, NodeJS.Timeout>();

/** The shell has its own session, so a signal to this process's group does not reach it. */
async function spawnShell(): Promise<Shell> {
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'reins-watchdog'], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(shell, 'spawn');
  shell.unref();
  shell.stdin.on('error', () => {});
  return shell;
}

function takeIdleShell(): Shell | undefined {
  for (const [shell, timer] of idleShells) {
    clearTimeout(timer);
    idleShells.delete(shell);
    if (shell.stdin.writable) return shell;
  }
  return undefined;
}

function releaseShell(shell: Shell): void {
  shell.stdin.write(':\n');
  const timer = setTimeout(() => {
    idleShells.delete(shell);
    shell.stdin.end();
  }, IDLE_TIMEOUT_MS);
  idleShells.set(shell, timer.unref());
}

/** Starts a shell that kills a process tree when this process dies. Call it before the tree starts. */
export async function startWatchdog(marker: number | undefined): Promise<Watchdog> {
  const shell = takeIdleShell() ?? (await spawnShell());
  const setTarget = (group?: number) => void shell.stdin.write(`${marker ?? ''}:${group ?? ''}\n`);
  setTarget();
  return { watch: setTarget, dismiss: () => releaseShell(shell) };
}
