import type { AgentSource } from '../config/snapshot.ts';
import { ReinsError } from '../util/errors.ts';
import { toCanonicalJson } from '../util/json.ts';
import type { Notes, Store } from '../stores/store.ts';

/** An agent is its name and its file, so editing the rest of a config does not make it another. */
export const getAgentKey = ({ config, configPath }: AgentSource) =>
  toCanonicalJson([config.profile.name, configPath]);

export function requireNotes({ notes }: Store): Notes {
  if (notes) return notes;
  throw new ReinsError('refused', 'This store keeps no notes, which folding and queueing need.');
}
