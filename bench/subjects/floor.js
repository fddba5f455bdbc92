// The physical floor: three hashed appends a step, and one flush before each write.
import path from 'node:path';
import { bareJournal } from './bare-journal.js';
import { sample } from './sample.js';
import { ANSWER, GOAL } from './workload.js';

await sample(({ folder, effect, script }) => ({
  async run(key) {
    const journal = await bareJournal(path.join(folder, key));
    const history = [GOAL];
    for (let call; (call = script.nextCall(history, String));) {
      journal.append({ type: 'call', call });
      journal.append({ type: 'intent', step: call.step });
      if (effect === 'write') await journal.flush();
      const result = await script.execute(call);
      journal.append({ type: 'result', result });
      history.push(call, result);
    }
    journal.append({ type: 'answer', text: ANSWER });
    await journal.flush();
    await journal.close();
  },
  close() {},
}));
