import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tempFolder } from '../testing/harness.ts';
import { realDisk } from './disk.ts';

test('on Windows a rename waits for a file that is held open, but not for ever', async () => {
  const folder = tempFolder();
  const [draft, file] = ['draft', 'file'].map((name) => path.join(folder, name));
  fs.writeFileSync(draft, 'new');
  const held = () => {
    throw Object.assign(new Error('held'), { code: 'EPERM' });
  };
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  const rename = vi.spyOn(fs, 'renameSync').mockImplementationOnce(held);
  await realDisk.rename(draft, file);
  expect(fs.readFileSync(file, 'utf8')).toBe('new');

  rename.mockImplementation(held);
  await expect(realDisk.rename(file, draft)).rejects.toThrow('held');
});
