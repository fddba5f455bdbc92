import { expect, test } from 'vitest';
import { storm } from './testing/storm.ts';

test('three workers, 300 runs, kills and a database crash: no write is repeated and no run lost', {
  timeout: 400_000,
}, async () => {
  const counts = await storm({ seed: 1, runs: 300, kills: 6, crashes: 1 });
  expect(counts).toMatchObject({ 'runs: succeeded': 300, kills: 6, 'database crashes': 1 });
  expect(counts['runs: taken over']).toBeGreaterThan(0);
});
