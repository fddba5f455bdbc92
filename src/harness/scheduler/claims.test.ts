import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isUnder } from '../util/paths.ts';
import { DirectoryClaims } from './claims.ts';

const folder = fc
  .array(fc.constantFrom('a', 'A', 'ab', 'b', '..c'), { maxLength: 4 })
  .map((names) => path.resolve('/', ...names));

test('the rival of a folder is the first claim on it, around it or within it', async () => {
  await fc.assert(
    fc.property(fc.array(folder), folder, (held, wanted) => {
      const claims = new DirectoryClaims();
      held.forEach((each, index) => claims.add(each, index));
      expect(claims.findConflict(wanted) ?? -1).toBe(
        held.findIndex((each) => isUnder(each, wanted) || isUnder(wanted, each)),
      );
    }),
  );
});
