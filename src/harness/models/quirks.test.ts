import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../runtime/index.ts';
import {
  PNG,
  SCREEN,
  against,
  aimock,
  calls,
  delta,
  end,
  entries,
  providerOf,
  rawServer,
  refuses,
  says,
  startStream,
  tap,
} from './testing/providers.ts';

/** Streams the events, and after that says that it is done. */
const once = (events) => rawServer((_, index) => (index === 0 ? events : says('Done.')));
const note = (text) => JSON.stringify({ text });

describe('compatible servers', () => {
  test.each([
    ['no index', { id: 'a' }, { id: 'b' }],
    ['no index and no id', {}, {}],
    ['one index for all', { index: 0, id: 'a' }, { index: 0, id: 'b' }],
    ['one id for all', { index: 0, id: 'a' }, { index: 1, id: 'a' }],
  ])(
    'calls with %s, in a turn that ends with stop, each run and get a result',
    async (_, first, second) => {
      const server = await once([
        calls('notes_add', note('a'), first),
        calls('notes_add', note('b'), second),
        end('stop'),
      ]);
      const t = await against(server);
      expect((await t.run()).run.output).toBe('Done.');
      expect(t.effects).toEqual(['a', 'b']);
      const [, reply, ...results] = server.requests[1].body.messages;
      const ids = reply.tool_calls.map(({ id }) => id);
      expect(new Set(ids).size).toBe(2);
      expect(results.map((result) => result.tool_call_id)).toEqual(ids);
    },
  );

  test.each([
    ['', 'tool_calls', 'succeeded'],
    ['', 'length', 'failed'],
    ['{"text":"cut', 'length', 'failed'],
    ['{"text":"cut', 'tool_calls', 'failed'],
  ])('the arguments %j, ending with %s, have %s', async (args, reason, state) => {
    let runs = 0;
    const input = z.object({ text: z.string().optional() });
    const tools = [
      defineTool({ name: 'ping', description: '', effect: 'write', input, execute: () => ++runs }),
    ];
    const { run, invocations } = await (
      await against(await once([calls('ping', args), end(reason)]), { tools })
    ).run();
    expect(invocations.map((call) => call.state === 'succeeded')).toEqual([state === 'succeeded']);
    expect([run.state, runs]).toEqual(['succeeded', state === 'succeeded' ? 1 : 0]);
  });

  test.each([
    ['llama.cpp', 'close'],
    ['uvicorn', 'keep-alive'],
  ])('the second request to %s has the connection %s', async (name, connection) => {
    const server = await rawServer((_, turn) => (response) => {
      const events = turn > 0 ? says('Done.') : [calls('notes_add', note('a')), end()];
      startStream(response.setHeader('server', name), events).end();
    });
    await (await against(server)).run();
    expect(server.requests.map(({ headers }) => headers.connection)).toEqual(['close', connection]);
  });

  test('long and colliding names get distinct wire names that map back', async () => {
    const names = ['a.b_c', 'a_b.c', `long.${'x'.repeat(70)}.one`, `long.${'x'.repeat(70)}.two`];
    const tools = names.map((name) =>
      defineTool({
        name,
        description: '',
        effect: 'read',
        input: z.object({}),
        execute: () => name,
      }),
    );
    const wire = ({ body }) => body.tools.slice(2).map((tool) => tool.function.name);
    const server = await rawServer((request, turn) =>
      turn > 0
        ? says('Done.')
        : [...wire(request).map((name, index) => calls(name, '{}', { index })), end()],
    );
    const { invocations } = await (await against(server, { tools })).run();
    expect(invocations.map(({ output }) => output)).toEqual(names);
    for (const name of wire(server.requests[0])) expect(name).toMatch(/^[\w-]{1,64}$/);
  });

  test.each([
    ['an error in the stream', [{ error: { message: 'upstream died', code: 502 } }]],
    ['a finish that is an error', [end('error')]],
    ['a chunk of nonsense', [{ choices: 'context length' }, end()]],
  ])('a whole call followed by %s is not dispatched, and is asked for again', async (_, events) => {
    const t = await against(await once([calls('notes_add', note('a')), ...events]));
    const report = await t.run();
    expect([report.run.output, t.effects, t.clock.waits.length]).toEqual(['Done.', [], 1]);
  });
});

describe('opaque blocks', () => {
  const item = (type, index, content) => ({
    type: `response.output_item.${type}`,
    output_index: index,
    item: content,
  });
  const reasoning = { type: 'reasoning', id: 'rs_1', encrypted_content: 'SEALED' };
  const call = {
    type: 'function_call',
    id: 'fc_1',
    call_id: 'call_1',
    name: 'notes_add',
    arguments: note('a'),
    status: 'completed',
  };
  const detail = { type: 'reasoning.text', index: 0, format: 'anthropic-claude-v1' };
  const firstReplies = {
    responses: [
      item('added', 0, { ...reasoning, encrypted_content: null }),
      item('done', 0, reasoning),
      item('added', 1, call),
      item('done', 1, call),
      { type: 'response.completed', response: { usage: { input_tokens: 9, output_tokens: 9 } } },
    ],
    google: [
      {
        candidates: [
          {
            content: {
              parts: [
                {
                  functionCall: { name: 'notes_add', args: { text: 'a' } },
                  thoughtSignature: 'SEALED',
                },
              ],
            },
            finishReason: 'STOP',
          },
        ],
      },
    ],
    compatible: [
      delta({
        reasoning: 'Let me ',
        reasoning_details: [{ ...detail, text: 'Let me ', signature: '' }],
      }),
      delta({ reasoning: 'think.', reasoning_details: [{ ...detail, text: 'think.' }] }),
      delta({ reasoning_details: [{ ...detail, signature: 'SEALED' }] }),
      calls('notes_add', note('a')),
      end(),
    ],
  };

  /** The second request, after a restart and an edit. The server gives `refusal` to it. */
  async function goOn(name, refusal, provider = {}) {
    const thinking = await aimock();
    thinking.prependFixture({
      match: {},
      response: {
        toolCalls: [{ name: 'notes_add', arguments: note('a') }],
        reasoning: 'Let me think.',
        reasoningSignature: 'SEALED',
        redactedThinking: ['HIDDEN'],
      },
    });
    const server = await rawServer(async ({ url, body }, turn) => {
      if (turn > 0) return refusal;
      if (name !== 'anthropic') return firstReplies[name];
      const reply = await fetch(thinking.url + url, { method: 'POST', body: JSON.stringify(body) });
      return {
        status: 200,
        headers: { 'content-type': 'text/event-stream' },
        body: await reply.text(),
      };
    });
    const t = await against(server, {
      provider: { ...providerOf(name), ...provider },
      config: { policy: { mode: 'ask' } },
    });
    const { invocations } = await t.run();
    await t
      .restart()
      .answer({ type: 'approve', invocationId: invocations[0].id, arguments: { text: 'edited' } });
    return { report: await t.resume(), requests: server.requests };
  }

  test.each([
    [
      'responses',
      {
        input: [{}, reasoning, { call_id: 'call_1', arguments: note('a') }, { call_id: 'call_1' }],
      },
    ],
    [
      'google',
      {
        contents: [
          {},
          { parts: [{ functionCall: { args: { text: 'a' } }, thoughtSignature: 'SEALED' }] },
          {},
        ],
      },
    ],
    [
      'compatible',
      {
        messages: [
          {},
          { reasoning_details: [{ ...detail, text: 'Let me think.', signature: 'SEALED' }] },
          {},
        ],
      },
    ],
    [
      'anthropic',
      {
        messages: [
          {},
          {
            content: [
              { type: 'redacted_thinking', data: 'HIDDEN' },
              { type: 'thinking', thinking: 'Let me think.', signature: 'SEALED' },
              { type: 'tool_use', input: { text: 'a' } },
            ],
          },
          {},
        ],
      },
    ],
  ])(
    'go back to %s unchanged after a restart and an edit, and never to a fallback',
    async (name, body) => {
      const fallback = await tap(await aimock());
      const fallbacks = [{ ...providerOf(name), baseUrl: fallback.url }];
      const { report, requests } = await goOn(name, refuses(402, 'Pay'), { fallbacks });
      expect(requests[1].body).toMatchObject(body);
      expect(report.run.output).toBe('The note is saved.');
      expect(JSON.stringify(fallback.requests)).not.toMatch(/SEALED|HIDDEN|Let me think|rs_1/);
    },
  );

  test('are left out, once, when their own provider refuses them', async () => {
    const { report, requests } = await goOn(
      'anthropic',
      refuses(400, 'The block is bound to a different conversation'),
    );
    expect(requests.map(({ body }) => JSON.stringify(body).includes('SEALED'))).toEqual([
      false,
      true,
      false,
    ]);
    expect(report.run.reason).toBe('model_failed');
  });
});

describe('images', () => {
  const hasImage = ({ body }) => JSON.stringify(body).includes(PNG);
  const grabbing = (steps, refusal) =>
    rawServer((request) => {
      const step = request.body.messages.filter(({ role }) => role === 'assistant').length;
      if (refusal && hasImage(request)) return refusal;
      return step < steps ? [calls('screen_grab', note(`${step}`)), end()] : says('Done.');
    });

  test.each([
    refuses(400, 'Bad request'),
    refuses(404, 'No endpoints found that support image input'),
    refuses(500, 'image input is not supported'),
  ])('a model that answers them with $status is told that it cannot see them', async (refusal) => {
    const server = await grabbing(4, refusal);
    const report = await (await against(server, { config: { mcp: [SCREEN] } })).run();
    expect(report.run.state).toBe('succeeded');
    expect(entries(report, 'model_errored')).toMatchObject([
      { imagesRefused: true },
      { imagesRefused: true },
    ]);
    expect(server.requests.at(-1).body.messages.at(-1).content).toContain('cannot be shown to you');
  });

  test('none is sent when the config says so', async () => {
    const server = await grabbing(1);
    await (await against(server, { provider: { images: false }, config: { mcp: [SCREEN] } })).run();
    expect(server.requests.map(hasImage)).toEqual([false, false]);
  });

  test('only the latest are sent', async () => {
    const server = await grabbing(18);
    await (await against(server, { config: { mcp: [SCREEN] } })).run();
    const counts = server.requests.map(({ body }) => JSON.stringify(body).split(PNG).length - 1);
    expect(counts.slice(15)).toEqual([15, 16, 9, 10]);
  });
});
