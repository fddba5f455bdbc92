import { setUp } from '../../../testing/harness.ts';

export const delegate = { tool: 'agents_helper', input: { goal: 'Help.' } };

export const helper = (texts, more = {}) => ({
  schemaVersion: 1,
  profile: { name: 'helper' },
  provider: {
    mode: 'fixture',
    script: [
      ...texts.map((text) => ({ calls: [{ tool: 'notes.add', arguments: { text } }] })),
      { text: 'Helped.' },
    ],
  },
  tools: ['notes.add'],
  policy: { mode: 'allow-all' },
  ...more,
});

export async function delegating(child, config = {}, more = {}) {
  const t = await setUp({
    turns: [[delegate]],
    config: { profile: { name: 'lead' }, agents: [{ name: 'helper', config: child }], ...config },
    ...more,
  });
  const context = { store: t.store };
  const start = async () => {
    const outcome = await t.runtime.run(t.agent, t.event, context);
    t.id = outcome.run.id;
    return outcome;
  };
  return Object.assign(t, { context, start, all: () => t.runtime.list(context) });
}
