// The only way to make a run in a shared store executable.
import type { StoreScope } from './environment.ts';
import { toCanonicalJson } from '../util/json.ts';
import type { RunState } from '../journal/state.ts';
import { createNotDrivableError } from './local-agents.ts';

/**
 * Replaces the stored agent with the matching local one, or rejects. The fold then refuses any
 * record that would change the run's agent or tools. Does nothing unless `store` is shared.
 */
export async function adoptLocalAgent(
  { environment, store }: StoreScope,
  state: RunState,
): Promise<void> {
  if (!store.shared || state.isAdopted) return;
  const { id, snapshot } = state.manifest;
  const stored = state.agent;
  const local = await environment.localAgents.match(state);
  const { pins, toolbox } = await environment.createResources(local, store);
  if (toCanonicalJson(pins) !== toCanonicalJson(snapshot.pins ?? []))
    throw createNotDrivableError(
      id,
      'its plugins are not the builds and settings that are installed here',
    );
  const unknown = [...state.tools.values()].find((tool) => !toolbox.isConfiguredTool(tool));
  if (unknown)
    throw createNotDrivableError(id, `its tool ${unknown.name} is not one that the config gives`);
  if (state.agent !== stored) throw createNotDrivableError(id, 'it has just been changed');
  state.agent = environment.localAgents.markTrusted({ ...local, pins: snapshot.pins && pins });
  state.isAdopted = true;
}
