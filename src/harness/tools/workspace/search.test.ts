import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tempFolder } from '../../testing/harness.ts';
import { Boundary } from './boundary.ts';
import { searchFiles } from './search.ts';

test('the time limit on a pattern is for each file, not for their sum', async () => {
  const root = tempFolder();
  for (let n = 0; n < 16; n++) fs.writeFileSync(path.join(root, `${n}.log`), 'timeout');
  const boundary = await Boundary.create(root, []);
  // Each takes as long as a large log would.
  const slow = vi.spyOn(RegExp.prototype, Symbol.search).mockImplementation(() => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 135);
    return 0;
  });
  onTestFinished(() => slow.mockRestore());
  const search = { text: '.*timeout', regex: true };
  const { matches } = await searchFiles(await boundary.resolvePath('.'), boundary, search);
  expect(matches).toHaveLength(16);
});
