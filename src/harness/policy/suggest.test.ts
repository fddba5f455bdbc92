import path from 'node:path';
import { expect, test } from 'vitest';
import { compilePathGlob, expandPathGlob } from '../util/path-glob.ts';
import { suggestGlobs } from './suggest.ts';

test.each([
  // The call's path, one that the suggestion covers too, and one that it does not.
  ['notes/a.md', 'notes/deep/b.md', 'app.yaml'],
  ['app.yaml', 'app.yaml', 'other.yaml'],
  ['./app.yaml', 'app.yaml', 'other.yaml'],
  ['../up/a.md', '../up/a.md', '../up/b.md'],
  ['/srv/a.md', '/srv/a.md', '/srv/b.md'],
  ['*', '*', 'app.yaml'],
  ['[id]/{a,b}/page.tsx', '[id]/{a,b}/other.tsx', 'i/a/page.tsx'],
])('the suggestion for %s covers %s and not %s', async (given, near, far) => {
  const globs = suggestGlobs({ path: given, content: 'notes/x' });
  expect(Object.keys(globs)).toEqual(['path']);
  const { matches: covers } = await compilePathGlob(expandPathGlob(globs.path))(['/shop/site']);
  const verdicts = [given, near, far].map((each) => covers(path.resolve('/shop/site', each)));
  expect(verdicts).toEqual([true, true, false]);
});
