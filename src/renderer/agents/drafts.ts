import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { AgentFile } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';

type Drafts = Record<string, AgentFile | undefined>;

/**
 * Unsaved text by agent, with the revision that it was made from. It is kept across screens,
 * reloads and restarts.
 */
export const useDrafts = create<Drafts>()(persist(() => ({}), { name: 'agent-drafts' }));

export const unsavedIds = (drafts: Drafts) => Object.keys(drafts).filter((id) => drafts[id]);

/** The main process warns of these when the operator quits. */
const report = () => void call('agents.unsaved', { agentIds: unsavedIds(useDrafts.getState()) });
report();

export function setDraft(agentId: string, draft: AgentFile | undefined): void {
  const had = useDrafts.getState()[agentId] !== undefined;
  useDrafts.setState({ [agentId]: draft && { text: draft.text, revision: draft.revision } });
  if (had !== (draft !== undefined)) report();
}
