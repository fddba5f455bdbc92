import { expect, test } from 'vitest';
import { tempFolder } from '../../testing/harness.ts';
import { connect } from './testing/servers.ts';

test('a server that sends requests and reads no responses is stopped', async () => {
  const script = `
    for (let id = 0; id < 6000; id++)
      console.log(JSON.stringify({ jsonrpc: '2.0', id: String(id).padEnd(500), method: 'ping' }));
    setTimeout(() => {}, 20_000);`;
  await expect(connect(tempFolder(), { args: ['-e', script] })).rejects.toThrow(
    'left 4096 messages unread',
  );
});
