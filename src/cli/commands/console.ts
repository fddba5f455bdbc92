import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { ReinsError, getErrorMessage } from '../../harness/format/index.ts';
import { getBundledPath } from '../../harness/runtime/entries/files.ts';
import { getDisplayAddress } from '../../harness/runtime/entries/runs.ts';
import { EXIT } from '../exit-codes.ts';
import { STOP_SIGNALS } from '../interrupts.ts';
import { printNote } from '../output.ts';
import { type SessionOptions, storeUrlOf } from '../session.ts';

const require = createRequire(import.meta.url);

function electronFolder(): string {
  try {
    return path.dirname(require.resolve('electron'));
  } catch {
    throw new ReinsError(
      'refused',
      'the console needs Electron, an optional dependency. Install Reins again with "--include=optional".',
    );
  }
}

/** Electron's package would download the binary unasked, but it fails with a page of stack traces. */
function download(folder: string): void {
  printNote('Downloading Electron. This happens once.');
  const installer = path.join(folder, 'install.js');
  const { status, stderr } = spawnSync(process.execPath, [installer], { encoding: 'utf8' });
  if (status === 0) return;
  const [cause] = stderr.trim().split('\n');
  throw new ReinsError(
    'refused',
    `Electron could not be downloaded (${cause}). Run: node "${installer}", or set ELECTRON_OVERRIDE_DIST_PATH to an unpacked Electron.`,
  );
}

function electronBinary(): string {
  const folder = electronFolder();
  if (!process.env.ELECTRON_OVERRIDE_DIST_PATH && !existsSync(path.join(folder, 'path.txt')))
    download(folder);
  // Outside Electron, its package exports the path of the binary.
  return require(folder) as string;
}

export async function openConsole({ stateDir, store }: SessionOptions): Promise<void> {
  const { ELECTRON_RUN_AS_NODE, ...env } = process.env;
  const url = storeUrlOf({ stateDir, store });
  if (url) getDisplayAddress(url);
  // It may hold a password, so it stays out of Electron's arguments.
  env.REINS_STORE = url;
  if (process.platform === 'linux' && !env.DISPLAY && !env.WAYLAND_DISPLAY) {
    throw new ReinsError(
      'refused',
      'the console needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set. The other commands work without one: see "reins --help".',
    );
  }
  const binary = electronBinary();
  // The Electron that set-up falls back on lacks its graphics library, and would keep looking for it.
  const lacksGraphics =
    process.platform === 'linux' && !existsSync(path.join(path.dirname(binary), 'libGLESv2.so'));
  const args = [
    getBundledPath(),
    // Chromium refuses to start as root with its sandbox on.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ...(lacksGraphics ? ['--disable-gpu'] : []),
    ...(stateDir ? [`--state-dir=${path.resolve(stateDir)}`] : []),
  ];
  const child = spawn(binary, args, { env, stdio: 'inherit' });
  for (const signal of STOP_SIGNALS) process.on(signal, () => child.kill(signal));
  await once(child, 'exit').catch((error: unknown) => {
    throw new ReinsError('refused', `Electron could not be started: ${getErrorMessage(error)}`);
  });
  if (child.signalCode && !child.killed)
    throw new ReinsError('refused', `the console ended on ${child.signalCode}.`);
  process.exitCode = child.exitCode ?? EXIT.failed;
}
