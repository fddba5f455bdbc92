import type { Page } from '@playwright/test';
import { goTo, runs } from '../../e2e/testing/test.ts';
import { formatCount } from '../../src/harness/format/units.ts';
import { homeOf, marathon, withConsole } from '../console/homes.ts';
import { type Sight, timeTo } from '../console/stopwatch.ts';
import { interleave } from '../sampling.ts';
import { type Row, type Section, seriesOf } from '../section.ts';

const ROWS = '[aria-label=Runs] li';
const bound = { unit: 'ms', ratio: 'share', target: { atMost: 2 } } as const;

/** A reload empties the window's cache, so each sample asks the index. */
async function startOver(page: Page) {
  await goTo(page, 'Inbox');
  await page.reload();
  await page.getByRole('article').waitFor();
}

async function browse(page: Page, count: number) {
  const showing = (total: number, row: string): Sight[] => [
    ['header output', formatCount(total, 'run')],
    [ROWS, row],
  ];
  const short = count - 32;
  await startOver(page);
  const list = await timeTo(page, showing(count, 'Write note'), () => goTo(page, 'Runs'));
  const filter = await timeTo(page, showing(short + 2, 'Marathon'), () =>
    page.getByLabel('State').selectOption('succeeded'),
  );
  // The worst case: nearly every run has this word, in its answer and in no goal.
  const search = await timeTo(page, showing(short, 'connections'), () =>
    page.getByLabel('Search runs').fill('connections'),
  );
  return { list, filter, search };
}

async function open(page: Page, steps: number) {
  await startOver(page);
  await goTo(page, 'Runs');
  await page.getByLabel('Search runs').fill(marathon(steps));
  await runs(page).nth(1).waitFor({ state: 'detached' });
  const row = runs(page).getByRole('button', { name: marathon(steps) });
  await row.waitFor();
  return timeTo(page, [['[aria-label=Timeline]', 'That was the last.']], () => row.click());
}

export default {
  samples: 9,
  needsConsole: true,
  async measure(samples) {
    const [many, few] = [await homeOf(10_000), await homeOf(100)];
    return withConsole(many, (large) =>
      withConsole(few, async (small): Promise<Row[]> => {
        const opened = await interleave(samples, ['Reins', '10 steps'], (name) =>
          open(large, name === 'Reins' ? 10_000 : 10),
        );
        const browsed = await interleave(samples, ['Reins', '100 runs'], (name) =>
          name === 'Reins' ? browse(large, many.count) : browse(small, few.count),
        );
        return [
          { measure: 'Console: open a 10,000-step run', series: opened, ...bound },
          ...(['list', 'filter', 'search'] as const).map((act) => ({
            measure: `Console: ${act} 10,000 runs`,
            series: seriesOf(browsed, (sample) => sample[act]),
            ...bound,
          })),
        ];
      }),
    );
  },
} satisfies Section;
