import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openDesk } from '../cli/testing/desk.ts';
import { getBundledPath } from '../harness/util/home.ts';
import { openPlugin } from '../harness/plugins/open.ts';
import { loopback, packCopy } from './testing/rig.ts';

const TOKEN = 'token-for-the-test';
const desk = openDesk(afterAll);
let bundle;
beforeAll(async () => {
  bundle = await packCopy(desk, getBundledPath('resources/plugins/example.tickets'));
});

function ticketService() {
  const tickets: { id: string; title: string }[] = [];
  return loopback(onTestFinished, ({ method, url, headers, body }, response) => {
    if (headers.authorization !== `Bearer ${TOKEN}`)
      return response.writeHead(401).end(`${headers.authorization} is not valid`);
    if (method === 'GET') {
      const query = new URL(url, 'http://127.0.0.1').searchParams.get('query') ?? '';
      return response.end(
        JSON.stringify({ tickets: tickets.filter((t) => t.title.includes(query)) }),
      );
    }
    const { title } = JSON.parse(body);
    tickets.push({ id: `T-${tickets.length + 1}`, title });
    if (title === 'lost') return response.destroy();
    response.writeHead(title === 'late' ? 504 : 201).end(JSON.stringify(tickets.at(-1)));
  });
}

test.each(['wasm', 'process'] as const)(
  'the ticket example works as %s',
  async (implementation) => {
    const service = await ticketService();
    const config = { baseUrl: `${service.url}/api/` };
    const plugin = await openPlugin(bundle, { implementation, config, secrets: { token: TOKEN } });
    onTestFinished(() => plugin.close());

    const ticket = { id: 'T-1', title: 'Café & co' };
    expect(await plugin.call('tickets.open', { title: ticket.title })).toEqual({
      state: 'succeeded',
      output: ticket,
    });
    expect(service.seen).toMatchObject([
      { url: '/api/tickets', headers: { 'idempotency-key': expect.stringMatching(/.{16}/) } },
    ]);
    expect(await plugin.call('tickets.search', { query: 'é & c' })).toMatchObject({
      output: { tickets: [ticket] },
    });
    for (const title of ['lost', 'late'])
      expect(await plugin.call('tickets.open', { title })).toMatchObject({ state: 'unanswered' });
    expect(service.seen).toHaveLength(4);
  },
);

test('dev takes configuration and a secret, and shows no secret', async () => {
  const service = await ticketService();
  const dev = ['plugin', 'dev', '--implementation', 'process', '--tool', 'tickets.search'];
  dev.push('--arguments-json', '{"query":""}', '--config-json', `{"baseUrl":"${service.url}"}`);
  const missing = await desk.reins(...dev, '--secret', 'token=pasted_by_mistake');
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('token has no value') });
  expect(missing.stderr).not.toContain('pasted_by_mistake');

  desk.env.MY_TOKEN = 'a-token-that-expired';
  const refused = await desk.reins(...dev, '--secret', 'token=MY_TOKEN');
  expect(refused.code).toBe(1);
  expect(refused.json().results[0].output).toMatch(
    /401: Bearer \[masked secret \w+\] is not valid/,
  );
});
