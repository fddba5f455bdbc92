import { expect, test } from 'vitest';
import { against, calls, delta, end, entries, rawServer } from './testing/providers.ts';

const CONTEXT_WINDOW = 2048;
/** A digit is one token, so numbers are denser than any estimate from the size of the text. */
const countTokens = (value) =>
  Math.ceil(JSON.stringify(value).replace(/\d/g, 'xxxx').length / 4) + 4;

/** Like Ollama, drops the oldest messages that do not fit, then the oldest tokens, and reports neither. */
async function startOllama({ stepCount = 0, hasProcessList = true, outputTokens = 10 } = {}) {
  let step = 0;
  return rawServer(({ url, body }) => {
    if (url === '/api/ps') {
      const models = [
        { name: 'other:latest', context_length: 131_072 },
        { name: 'small:latest', context_length: CONTEXT_WINDOW },
      ];
      return hasProcessList ? { status: 200, body: { models } } : { status: 404, body: 'none' };
    }
    const messages = body.messages.filter(({ role }) => role !== 'system');
    while (messages.length > 1 && countTokens(messages) > CONTEXT_WINDOW) messages.shift();
    if (body._debug_render_only)
      return {
        status: 200,
        body: { _debug_info: { rendered_template: JSON.stringify(messages) } },
      };
    const tokenCount = countTokens(messages);
    const usage = {
      prompt_tokens: Math.min(tokenCount, CONTEXT_WINDOW),
      completion_tokens: outputTokens,
    };
    let event = delta({ content: 'Done.' });
    if (messages[0].role !== 'user' || tokenCount + outputTokens > CONTEXT_WINDOW)
      event = calls('notes_add', '{"text":"from a truncated prompt"}');
    else if (++step <= stepCount) event = calls('notes_find', JSON.stringify({ text: `${step}` }));
    return [{ ...event, system_fingerprint: 'fp_ollama' }, end('stop', usage)];
  });
}

async function runAgainst(server, options = {}, goal = 'Keep notes') {
  const config = { policy: { mode: 'allow-all' }, budgets: { maxModelCalls: 20 } };
  const harness = await against(server, { config, ...options });
  harness.event.goal = goal;
  await harness.run();
  const report = await harness.inspect();
  expect(report.invocations.map(({ tool }) => tool)).not.toContain('notes.add');
  return report;
}

test('the loaded context length triggers compaction before Ollama truncates', async () => {
  const onRead = () => 'lorem ipsum '.repeat(100);
  const report = await runAgainst(await startOllama({ stepCount: 8 }), { onRead });
  expect(report.run.state).toBe('succeeded');
  expect(entries(report, 'model_errored')).toEqual([]);
});

test.each([true, false])(
  'a reply to a prompt that lost its goal is discarded (has /api/ps: %s)',
  async (hasProcessList) => {
    const onRead = () => '7'.repeat(1100);
    const server = await startOllama({ stepCount: 2, hasProcessList });
    const provider = { contextWindow: 131_072 };
    expect((await runAgainst(server, { onRead, provider })).run.state).toBe('succeeded');
  },
);

test.each([
  [{}, 3000],
  [{ hasProcessList: false }, 3000],
  [{ outputTokens: 2000 }, 30],
])('a goal that does not fit with its reply waits: %j', async (options, wordCount) => {
  const report = await runAgainst(await startOllama(options), {}, 'word '.repeat(wordCount));
  expect(report.run.reason).toBe('context_overflow');
  expect(report.run.detail).toMatch(/context window is 2,048 tokens.*OLLAMA_CONTEXT_LENGTH/);
});

test('another server gets no extra request', async () => {
  const server = await rawServer(() => [delta({ content: 'Done.' }), end()]);
  await runAgainst(server);
  expect(server.requests).toHaveLength(1);
});
