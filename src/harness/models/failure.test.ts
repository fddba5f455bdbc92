import { expect, test } from 'vitest';
import { describeFailure, parseFailure } from './failure.ts';

const NOW = Date.parse('2027-01-01T00:00:00Z');
const of = (statusCode, error, responseHeaders = {}) =>
  parseFailure(
    {
      message: 'Status text',
      statusCode,
      responseHeaders,
      responseBody: JSON.stringify({ error }),
    },
    NOW,
  );

test.each([
  [
    400,
    "This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens.",
    8192,
  ],
  [400, 'Input tokens exceed the configured limit of 272000 tokens.', 272000],
  [400, 'Your input exceeds the context window of this model.', undefined],
  [400, 'prompt is too long: 213462 tokens > 200000 maximum', 200000],
  [400, 'input length and `max_tokens` exceed context limit: 150000 + 64000 > 200000', 200000],
  [
    400,
    'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).',
    1048575,
  ],
  [400, { message: 'the request exceeds the available context size', n_ctx: 4096 }, 4096],
  [
    429,
    'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.',
    undefined,
  ],
  [413, 'Payload', undefined],
])('%i %j is an overflow of the window %s', (status, error, window) => {
  expect(of(status, error)).toMatchObject({ kind: 'too_long', window });
});

test.each([
  [400, { message: 'API key not valid. Please pass a valid API key.' }, 'auth'],
  [403, 'Forbidden', 'auth'],
  [429, { message: 'You exceeded your current quota', code: 'insufficient_quota' }, 'billing'],
  [400, 'Your credit balance is too low', 'billing'],
  [
    429,
    'This would exceed the limit of input tokens per minute. Reduce the length of the prompt.',
    'rate_limit',
  ],
  [404, 'model "x" not found, try pulling it first', 'not_found'],
  [422, 'Unknown field', 'request'],
  [408, 'Timeout', 'overloaded'],
  [529, 'Overloaded', 'overloaded'],
])('%i %j is %s', (status, error, kind) => {
  expect(of(status, error)).toMatchObject({ kind, detail: error.message ?? error });
});

test.each([
  [{ 'retry-after': '7' }, '', 7000],
  [{ 'retry-after': '7', 'retry-after-ms': '6500' }, '', 6500],
  [{ 'retry-after': 'Fri, 01 Jan 2027 00:00:30 GMT' }, '', 30_000],
  [{ 'retry-after': 'soon' }, '', undefined],
  [{}, { details: [{ retryDelay: '12s' }] }, 12_000],
])('%j with the body %j asks for a wait of %s', (headers, error, retryAfterMs) => {
  expect(of(429, error, headers).retryAfterMs).toBe(retryAfterMs);
});

test('a long error is masked and then cut', () => {
  const failure = of(400, `${'x'.repeat(495)}secret-value${'y'.repeat(5000)}`);
  const text = describeFailure(failure, { title: 'It' }, (said) =>
    said.replace('secret-value', '[masked]'),
  );
  expect(text).toMatch(/^It refused the request \(HTTP 400\): x{495}\[mask…\.$/);
});
