import { expect, test } from 'vitest';
import { setUp } from '../../harness/testing/harness.ts';
import { reportText } from './report-text.ts';

test('a report shows the text of an interrupted request, and marks the estimate', async () => {
  const t = await setUp({ turns: ['Half a sentence'], config: { budgets: { maxOutputBytes: 5 } } });
  expect(reportText(await t.run(), {})).toMatch(
    /Reply stopped at a budget · \d+ tokens, estimated\n.*Half a sentence.*Tokens +about \d+/s,
  );
});
