import type { AgentEdit } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { showWhenSent } from '../data/submit.ts';

export const editAgent = (agentId: string, edit: AgentEdit) =>
  showWhenSent(call('agents.edit', { agentId, edit }), 'agents');
