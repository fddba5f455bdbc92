import type { AgentSource } from '../config/snapshot.ts';
import { type Gate, type Verdict, createGate } from './gate.ts';

const STRICTNESS = { allow: 0, ask: 1, deny: 2 };

function attributeVerdict(verdict: Verdict, agent: string): Verdict {
  if (verdict.action === 'deny')
    return {
      ...verdict,
      message: `${verdict.message} (The policy is that of ${agent}, which delegated this task.)`,
    };
  return verdict.action === 'ask' && verdict.askedBy.by !== 'repeat'
    ? { ...verdict, askedBy: { ...verdict.askedBy, agent } }
    : verdict;
}

/** Creates a gate that applies the strictest verdict of the run's policy and its ancestors' policies. */
export function createAncestorGate(source: AgentSource, protectedPaths: string[]): Gate {
  const ownGate = createGate(source, protectedPaths);
  const ancestorGates = (source.ancestors ?? []).map(({ agent, policy }) => ({
    agent,
    gate: createGate({ ...source, config: { ...source.config, policy } }, protectedPaths),
  }));
  if (ancestorGates.length === 0) return ownGate;
  return {
    offers: (tool, effect) =>
      ownGate.offers(tool, effect) && ancestorGates.every(({ gate }) => gate.offers(tool, effect)),
    async decide(request) {
      let strictest = await ownGate.decide(request);
      for (const { agent, gate } of ancestorGates) {
        const verdict = attributeVerdict(await gate.decide(request), agent);
        if (STRICTNESS[verdict.action] > STRICTNESS[strictest.action]) strictest = verdict;
      }
      return strictest;
    },
  };
}
