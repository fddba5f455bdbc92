import path from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { tempFolder } from '../testing/harness.ts';
import { JsonFile } from './json-file.ts';

test('the last of several quick changes is the one on disk', async () => {
  const directory = tempFolder();
  const schema = z.object({ text: z.string().catch('') });
  const open = () => new JsonFile(path.join(directory, 'saved.json'), schema, () => {});
  const saved = open();
  // The first takes the longest to write.
  await Promise.all(['x'.repeat(2 ** 23), 'last'].map((text) => saved.update({ text })));
  expect(open().current.text.slice(0, 10)).toBe('last');
});
