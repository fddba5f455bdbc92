import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../testing/harness.ts';
import { HostCalls } from './host-calls.ts';

test('a granted directory is created by the first write, and not again after it has been moved', async () => {
  const directory = path.join(tempFolder(), 'notes');
  const folders = { notes: { path: directory, access: 'write' } };
  const reach = { hosts: [], folders, protectedPaths: [] };
  const writeNote = (name) => new HostCalls(reach, 'write').writeFile('notes', name, Buffer.of());
  await writeNote('a');
  fs.renameSync(directory, `${directory}.moved`);
  await expect(writeNote('b')).rejects.toThrow('has been moved or deleted');
  expect(fs.existsSync(directory)).toBe(false);
});
