// The archives in frozen/ were exported by releases of Reins, and are never edited or regenerated.
// If this fails, the report's wording has changed, and archives of this version no longer verify.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { createRuntime } from '../../runtime/index.ts';

vi.mock('./contents.ts', async (original) => ({
  ...(await original()),
  REINS_VERSION: '9.0.0',
}));

const frozen = path.join(import.meta.dirname, 'frozen');

test.each(fs.globSync('*/*.zip', { cwd: frozen }))(
  'a later version makes the same report from the journal of %s',
  async (name) => {
    expect(await createRuntime().openArchive(path.join(frozen, name))).toMatchObject({
      run: { id: path.basename(name, '.zip') },
      reportCheckedBy: 'journal',
    });
  },
);
