import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readDocument } from '../config/document.ts';
import { tempFolder } from '../testing/harness.ts';

function createPipe() {
  const file = path.join(tempFolder(), 'agent.json');
  execFileSync('mkfifo', [file]);
  return file;
}

describe.skipIf(process.platform === 'win32')('a document in a named pipe', () => {
  test('is read', async () => {
    const file = createPipe();
    const [text] = await Promise.all([readDocument(file), writeFile(file, '{}')]);
    expect(text).toBe('{}');
  });

  test('times out if the pipe has no writer', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    onTestFinished(() => vi.useRealTimers());
    const reading = readDocument(createPipe());
    while (vi.getTimerCount() === 0) await nextTurn();
    vi.runAllTimers();
    await expect(reading).rejects.toThrow('agent.json: is a pipe that did not end within 30 s');
  });
});
