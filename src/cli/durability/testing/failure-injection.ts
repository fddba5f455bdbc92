// Makes this process's file operations fail from a chosen step, with the partial effects of a real failure.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { realDisk } from '../../../harness/util/disk.ts';

const createSystemError = (code) =>
  Object.assign(new Error(code), { code, errno: -os.constants.errno[code], syscall: 'injected' });

/**
 * From step number `failingStep` on: after a `kill` no operation has any effect, on a `full disk`
 * none that allocates space succeeds, and an `I/O error` fails only that step. `stop` restores the
 * file system and returns whether the step was reached.
 */
export function injectFailure(failure, failingStep, random) {
  let stepCount = 0;
  const restorers = [];

  /** `applyPartially` performs what an operation may have done before it failed. */
  function interceptCall(
    owner,
    name,
    { allocates = (..._args) => true, applyPartially = (..._args) => {} } = {},
  ) {
    const original = owner[name];
    restorers.push(() => (owner[name] = original));
    const beginStep = (args) => {
      const step = stepCount++;
      if (step < failingStep || (failure === 'I/O error' && step > failingStep)) return;
      if (failure === 'full disk' && !allocates(...args)) return;
      if (failure !== 'kill' || step === failingStep) applyPartially(...args);
      throw createSystemError(failure === 'full disk' ? 'ENOSPC' : 'EIO');
    };
    const call = (...args) => (beginStep(args), original(...args));
    owner[name] = name.endsWith('Sync') ? call : async (...args) => call(...args);
  }

  function writePartially(file, content, options) {
    if (options?.inPlace || random.chance(0.2)) return;
    const prefix = Buffer.from(content).subarray(0, random.below(content.length));
    fs.writeFileSync(file.fd ?? file, prefix, { flag: options?.flag ?? 'w' });
  }

  function removePartially(target) {
    if (!fs.statSync(target, { throwIfNoEntry: false })?.isDirectory()) return;
    for (const name of fs.readdirSync(target).sort())
      if (random.chance(0.5)) fs.rmSync(path.join(target, name), { recursive: true });
  }

  const never = () => false;
  interceptCall(realDisk, 'writeFile', {
    allocates: (file, _content, { inPlace }) => !(inPlace && fs.existsSync(file)),
    applyPartially: writePartially,
  });
  interceptCall(realDisk, 'flushDirectory', { allocates: never });
  interceptCall(realDisk, 'rename', { allocates: never });
  interceptCall(realDisk, 'remove', { allocates: never, applyPartially: removePartially });
  interceptCall(fs.promises, 'writeFile', {
    allocates: (_file, content) => content.length > 0,
    applyPartially: writePartially,
  });
  interceptCall(fs.promises, 'mkdir', { allocates: (directory) => !fs.existsSync(directory) });
  interceptCall(fs.promises, 'open', { allocates: () => random.chance(0.5) });
  interceptCall(fs.promises, 'link');
  // SQLite bypasses these functions, so listing its files stands for purging them.
  interceptCall(fs, 'globSync', { allocates: never });
  syncBuiltinESMExports();

  return {
    stop() {
      for (const restore of restorers) restore();
      syncBuiltinESMExports();
      return stepCount > failingStep;
    },
  };
}
