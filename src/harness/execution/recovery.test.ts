import { spawnSync } from 'node:child_process';
import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { buildRecoveryRecord } from './recovery.ts';

test('a lost write may still act if its process had no marker, as on macOS or in 0.2.0', async () => {
  const { pid } = spawnSync(process.execPath, ['--version']);
  const invocation = { id: 'write-1', sentAt: 1, process: { host: hostname(), pid } };
  expect(await buildRecoveryRecord({}, {}, { invocation })).toMatchObject({ mayStillAct: true });
});
