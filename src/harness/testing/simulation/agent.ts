// A random agent: a script of calls, a policy and budgets, and tools that misbehave.
import { z } from 'zod';
import { defineTool, ToolError } from '../../runtime/index.ts';

const TOOLS = { look: 'read', free: 'write', asked: 'write', banned: 'write' };
const TIMEOUT_MS = 1000;
const input = z.object({ key: z.string() });
const templates = Object.entries(TOOLS).map(([name, effect]) =>
  defineTool({ name, effect, description: name, input, timeout: `${TIMEOUT_MS}ms`, execute() {} }),
);

export function randomAgent({ chance, below, pick }) {
  const calls = [];
  const randomCall = () => {
    const call =
      calls.length > 0 && chance(0.12)
        ? pick(calls)
        : {
            tool: pick(['look', 'free', 'free', 'asked', 'asked', 'banned']),
            input: { key: `k${calls.length}` },
          };
    calls.push(call);
    return call;
  };
  const turns = Array.from({ length: 1 + below(4) }, () =>
    Array.from({ length: 1 + below(3) }, randomCall),
  );
  const rules = [{ tool: 'banned', action: 'deny' }];
  const policy = chance(0.5)
    ? { mode: 'ask', rules: [...rules, { tool: 'free', action: 'allow' }] }
    : { mode: 'allow-all', rules: [...rules, { tool: 'asked', action: 'ask' }] };
  const budgets = chance(0.3)
    ? { [pick(['maxToolCalls', 'maxModelCalls', 'maxSteps'])]: 1 + below(3) }
    : {};
  return {
    turns,
    config: {
      schemaVersion: 1,
      provider: { mode: 'embedded', binding: 'model' },
      tools: ['*'],
      policy,
      budgets,
    },
  };
}

/** `onWrite` is told of each write that reaches a tool. */
export function unreliableTools(world, process, isCalm, onWrite) {
  const clock = world.clockOf(process);
  const behaviours = [
    () => Promise.reject(new ToolError('it broke half way')),
    () => Promise.reject(new Error('disconnected')),
    () => new Promise(() => {}),
    () =>
      new Promise((resolve) => clock.after(TIMEOUT_MS + world.below(2000), () => resolve('late'))),
    () => 'large '.repeat(12_000),
  ];
  return templates.map((tool) => ({
    ...tool,
    async execute({ key }, { invocationId }) {
      if (process.dead) return undefined;
      if (tool.descriptor.effect === 'write')
        onWrite({ id: invocationId, tool: tool.descriptor.name, key });
      await world.turn();
      return !isCalm() && world.chance(0.25) ? world.pick(behaviours)() : { done: key };
    },
  }));
}
