import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { fileStore } from '../../src/harness/stores/file-store.ts';
import { LedgerIndex } from '../../src/harness/projections/ledger/ledger-index.ts';
import { CACHE, SERVICES, addRun, write } from '../console/homes.ts';
import { CLI, interleave, node } from '../sampling.ts';
import { type Row, type Section, median } from '../section.ts';

const ENTRIES = { Reins: 100_000, 'at 1,000': 1000 };
const NAMES = ['Reins', 'at 1,000'] as const;
const WRITES_PER_RUN = 20;
const PAGE = 50;
/** With how many entries each finds. */
const SEARCHES = {
  'one entry': ['ticket617x', 1],
  'a common word': ['checkout', PAGE],
  'a long common word': ['connections', PAGE],
  'a common path': ['catalogue/app.yaml', PAGE],
} as const;

/** A home of real runs. It is kept, since the larger takes minutes to make. */
async function homeOf(entries: number): Promise<string> {
  const home = path.join(CACHE, `ledger-${entries}`);
  if (fs.existsSync(path.join(home, 'complete'))) return home;
  process.stderr.write(` (making ${entries} writes, once)`);
  fs.rmSync(home, { recursive: true, force: true });
  let made = 0;
  const nextWrite = (n = made++) =>
    write(`${SERVICES[n % SERVICES.length]}/app.yaml`, `connections: ${n} # ticket${n}x`);
  const makeMore = async () => {
    while (made < entries) {
      const turns = Array.from({ length: WRITES_PER_RUN }, () => nextWrite());
      await addRun(path.join(home, 'runs'), 'tuner', `Tune up to ${made}`, [...turns, 'Done.']);
    }
  };
  await Promise.all(Array.from({ length: 16 }, makeMore));
  fs.writeFileSync(path.join(home, 'complete'), '');
  return home;
}

async function inCli(home: string, text: string, count: number): Promise<number> {
  const { stdout, ms } = await node([CLI, 'ledger', '--search', text, '--limit', `${PAGE}`], home);
  assert.equal(JSON.parse(stdout).length, count);
  return ms;
}

/** As the console's worker does it, with the index open. */
async function inProcess(home: string, text: string, count: number): Promise<number> {
  const ledger = new LedgerIndex(
    fileStore(path.join(home, 'runs')),
    path.join(home, 'open.sqlite'),
  );
  const times = [];
  for (let round = 0; round < 21; round++) {
    const start = performance.now();
    assert.equal((await ledger.search({ text, limit: PAGE })).entries.length, count);
    times.push(performance.now() - start);
  }
  await ledger.close();
  return median(times);
}

export default {
  samples: 7,
  async measure(samples) {
    const homes = {
      Reins: await homeOf(ENTRIES.Reins),
      'at 1,000': await homeOf(ENTRIES['at 1,000']),
    };
    const rows: Row[] = [];
    for (const [where, search] of [
      ['index open', inProcess],
      ['CLI', inCli],
    ] as const) {
      for (const home of Object.values(homes)) await search(home, ...SEARCHES['one entry']);
      for (const [what, [text, count]] of Object.entries(SEARCHES)) {
        rows.push({
          measure: `Ledger of 100,000, ${what}, ${where}`,
          unit: 'ms',
          series: await interleave(samples, NAMES, (name) => search(homes[name], text, count)),
          ratio: 'share',
          target: { atMost: 3 },
        });
      }
    }
    return rows;
  },
} satisfies Section;
