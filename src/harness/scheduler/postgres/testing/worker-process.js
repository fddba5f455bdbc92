// A worker for the counting agent. It tells its parent when it is ready, and of each run's end.
import { setTimeout as sleep } from 'node:timers/promises';
import { postgresStore } from '../../../../../dist/node/index.js';
import { countingAgent } from './counting-agent.js';

const { url, concurrency, ...workload } = JSON.parse(process.env.WORKLOAD);
const { runtime, agent } = await countingAgent(workload);
process.on('disconnect', () => process.exit());
const store = postgresStore(url);
const onEvent = (event) => process.send(event);
// A worker refuses to start while its database is down, so this tries again, as a supervisor would.
for (;;) {
  await runtime.work({ store, agents: [agent], concurrency, onEvent }).catch((error) => {
    if (error.code !== 'store_failed' || error.message.includes('duplicate key')) throw error;
  });
  await sleep(100);
}
