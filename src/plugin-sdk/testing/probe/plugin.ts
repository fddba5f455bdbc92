// Uses everything that the SDK promises on both implementations.
import { ToolError, UnknownOutcome, definePlugin, defineTool, z } from 'reins/plugin';

console.log('loaded');
let greeting = 'not started';
let hoard: object | undefined;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const nameOfError = (work: () => unknown) =>
  Promise.try(work).then(
    () => 'no error',
    (error) => error.code ?? error.name,
  );

async function* counted() {
  for (const number of [1, 2]) yield await sleep(1).then(() => number);
}

async function order() {
  const seen: string[] = [];
  clearTimeout(setTimeout(() => seen.push('cleared')));
  const timers = [60, 1].map((ms) => sleep(ms).then(() => seen.push(`after ${ms}`)));
  queueMicrotask(() => seen.push('job'));
  seen.push('now');
  await Promise.all(timers);
  await new Promise<void>((resolve) => {
    const ticks = setInterval(() => {
      if (seen.push('tick') < 6) return;
      clearInterval(ticks);
      resolve();
    }, 1);
  });
  return seen;
}

async function web(server: string) {
  const echo = async (...given: Parameters<typeof fetch>) => (await fetch(...given)).json();
  const moved = await fetch(`${server}/moved`);
  const headers = new Headers([
    ['B', '1'],
    ['a', ' 2 '],
    ['b', '3'],
  ]);
  const timeout = AbortSignal.timeout(1);
  await new Promise((resolve) => AbortSignal.any([timeout]).addEventListener('abort', resolve));
  return {
    json: await echo(new URL('/echo?q=é', server), { method: 'post', body: '{"é":"🐎"}' }),
    form: await echo(
      new Request(`${server}/echo`, { method: 'PUT', body: new URLSearchParams({ a: 'b c' }) }),
    ),
    bytes: await echo(`${server}/echo`, {
      method: 'POST',
      body: Uint8Array.of(0, 104, 105).subarray(1),
    }),
    moved: [moved.status, moved.ok, moved.redirected, new URL(moved.url).pathname],
    type: moved.headers.get('Content-Type'),
    cloned: (await moved.clone().text()) === (await moved.text()),
    readTwice: await nameOfError(() => moved.text()),
    manual: (await fetch(`${server}/moved`, { redirect: 'manual' })).status,
    empty: await (await fetch(`${server}/empty`)).text(),
    headers: [...headers],
    aborted: await fetch(server, { signal: timeout }).catch((error) => error.name),
    ungranted: await nameOfError(() => fetch(server.replace('127.0.0.1', 'localhost'))),
  };
}

export default definePlugin({
  id: 'test.probe',
  version: '1.0.0',
  config: z.object({
    server: z.url(),
    files: z.string().optional(),
    name: z.string().default('world'),
  }),
  secrets: { token: { optional: true } },
  permissions: { hosts: [{ setting: 'server' }], folders: [{ setting: 'files', access: 'write' }] },
  async start({ config }) {
    await sleep(1);
    if (config.name === 'nobody') throw new ToolError('Nobody cannot be greeted.');
    greeting = `Hello, ${config.name}`;
  },
  async stop() {
    await sleep(1);
    console.info('stopped after %d ms', 1, { clean: true });
  },
  tools: [
    defineTool({
      name: 'probe.apis',
      description: 'Use the standard APIs.',
      effect: 'read',
      input: z.object({
        nested: z.object({ count: z.int().default(1) }).prefault({}),
        both: z
          .object({ a: z.int() })
          .and(z.object({ b: z.int() }))
          .optional(),
      }),
      execute: async ({ nested }, { config, secrets }) => ({
        greeting,
        count: nested.count,
        tokenLength: secrets.token?.length,
        order: await order(),
        counted: await Array.fromAsync(counted()),
        text: new TextDecoder().decode(new TextEncoder().encode('é🐎\ud800')),
        url: new URL('../b?x=1 2#é', 'https://bücher.example/a/c').href,
        cloned: structuredClone(new Map([[1, new Date(0)]])).get(1),
        base64: btoa('hi'),
        web: await web(config.server),
      }),
    }),
    defineTool({
      name: 'probe.echo',
      description: 'Return the input, and a deeply nested value.',
      effect: 'read',
      input: z.object({ id: z.unknown() }),
      execute: ({ id }) => ({
        id,
        type: typeof id,
        deep: JSON.parse('['.repeat(200) + ']'.repeat(200)),
      }),
    }),
    defineTool({
      name: 'probe.chance',
      description: 'Give what differs in each call.',
      effect: 'read',
      input: z.object({}),
      execute: (_, { idempotencyKey }) => ({
        idempotencyKey,
        random: Math.random(),
        uuid: crypto.randomUUID(),
        words: [...crypto.getRandomValues(new Uint32Array(4))],
        times: [Date.now(), new Date().getTime()],
      }),
    }),
    defineTool({
      name: 'probe.exhaust',
      description: 'Use up the stack or the memory.',
      effect: 'read',
      input: z.object({ how: z.enum(['recursion', 'nesting', 'buffers', 'objects']) }),
      execute({ how }) {
        const deeper = (depth: number): number => deeper(depth + 1) + 1;
        if (how === 'recursion') return deeper(0);
        if (how === 'nesting') return JSON.parse('['.repeat(1e6));
        for (;;) hoard = { hoard, bytes: how === 'buffers' && new Uint8Array(2 ** 22) };
      },
    }),
    defineTool({
      name: 'probe.end',
      description: 'End in a chosen way.',
      effect: 'write',
      input: z.object({ how: z.enum(['error', 'unknown', 'crash', 'stray', 'dropped', 'file']) }),
      async execute({ how }, { config, folder }) {
        if (how === 'error') throw new ToolError('No such thing.');
        if (how === 'unknown') throw new UnknownOutcome('The queue gave no receipt.');
        if (how === 'crash') throw new RangeError('A bug.');
        if (how === 'stray') {
          void Promise.reject(new Error('A stray rejection.'));
          return sleep(20);
        }
        if (how === 'dropped') {
          void fetch(`${config.server}/drop`, { method: 'POST' }).catch(() => {});
          return 'done';
        }
        const files = folder('files');
        await files.write('a/note.txt', 'é');
        const seen = [await files.readText('a/note.txt'), await files.list()];
        await files.remove('a/note.txt');
        return [...seen, await nameOfError(() => files.readText('a/note.txt'))];
      },
    }),
  ],
});
