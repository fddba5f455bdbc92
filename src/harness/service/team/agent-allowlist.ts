// Decides which runs this service may drive. Anyone can write a run into a shared store, and its
// working directory determines what a relative command executes. So the operator must have used
// that config file and directory here. In a file store, every run is the operator's own.
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import { loadAgent } from '../../config/document.ts';
import type { AgentSource } from '../../config/snapshot.ts';
import { createNotDrivableError, matchLocalAgent } from '../../execution/local-agents.ts';
import { withIntactJournal } from '../../journal/access.ts';
import type { RunState } from '../../journal/state.ts';
import type { Store } from '../../stores/store.ts';
import { systemClock } from '../../util/clock.ts';
import { ReinsError } from '../../util/errors.ts';
import type { AgentFiles } from '../agents/agent-files.ts';
import { JsonFile } from '../json-file.ts';
import type { DriveBlocker } from '../views.ts';

const MAX_ENTRIES = 200;

const entrySchema = z.object({ configPath: z.string(), workingDir: z.string() });
const fileSchema = z.object({ places: z.array(entrySchema).catch([]) });
type Entry = z.output<typeof entrySchema>;

/** Skips a config file that is missing or invalid. */
async function loadEntries(entries: Entry[]): Promise<AgentSource[]> {
  const loads = entries.map((each) => loadAgent(each.configPath, each.workingDir).catch(() => []));
  return (await Promise.all(loads)).flat();
}

const matchesEntry = (entry: Entry, { configPath, workingDir }: Partial<Entry>) =>
  entry.configPath === (configPath ?? entry.configPath) &&
  entry.workingDir === (workingDir ?? entry.workingDir);

export class AgentAllowlist {
  readonly #store: Store;
  readonly #agents: AgentFiles;
  readonly #file: JsonFile<z.output<typeof fileSchema>>;

  constructor(file: string, store: Store, agents: AgentFiles, onChange: () => void) {
    this.#store = store;
    this.#agents = agents;
    this.#file = new JsonFile(file, fileSchema, onChange);
  }

  /** Loads the current config of each entry, in that entry's working directory. */
  loadAgents(): Promise<AgentSource[]> {
    return loadEntries(this.#file.current.places);
  }

  async add({ configPath, workingDir }: AgentSource): Promise<void> {
    if (!this.#store.shared || !configPath) return;
    const latest = { configPath, workingDir };
    const others = this.#file.current.places.filter((entry) => !matchesEntry(entry, latest));
    await this.#file.update({ places: [latest, ...others].slice(0, MAX_ENTRIES) });
  }

  /** Whether `paths`, which come from a stored run, may be used. */
  isAllowed(paths: Partial<Entry>): boolean {
    return (
      !this.#store.shared || this.#file.current.places.some((entry) => matchesEntry(entry, paths))
    );
  }

  requireAllowed(paths: Partial<Entry>): void {
    if (this.isAllowed(paths)) return;
    const description = Object.values(paths).join(' in ');
    throw new ReinsError(
      'refused',
      `The run is in a shared store and names ${description}, which has not been used in this console.`,
    );
  }

  /** Returns the allowed agent that matches a shared run's agent. */
  async getLocalAgent(runId: string): Promise<AgentSource> {
    const match = matchLocalAgent(await this.#readState(runId), await this.loadAgents());
    if (typeof match === 'string') throw createNotDrivableError(runId, match);
    return match;
  }

  /** Returns undefined if this service may drive the run. */
  async findDriveBlocker(runId: string): Promise<DriveBlocker | undefined> {
    if (!this.#store.shared) return undefined;
    const state = await this.#readState(runId);
    // A revert's agent derives from that of the reverted run, and the runtime validates it.
    if (state.manifest.reverts) return undefined;
    if (typeof matchLocalAgent(state, await this.loadAgents()) !== 'string') return undefined;
    const match = await this.#matchInRunDirectory(state);
    return typeof match === 'string'
      ? { why: match }
      : { why: 'its agent has not been used in its folder here', folder: match.workingDir };
  }

  /** Allows the run's agent in `directory`, which is the one that the operator was shown. */
  async addRunDirectory(runId: string, directory: string): Promise<void> {
    const match = await this.#matchInRunDirectory(await this.#readState(runId));
    if (typeof match === 'string') throw createNotDrivableError(runId, match);
    if (match.workingDir !== directory)
      throw createNotDrivableError(runId, 'its folder has just changed');
    await this.add(match);
  }

  /** Returns the agent file that matches the run in its working directory, or the reason that none does. */
  async #matchInRunDirectory(state: RunState): Promise<AgentSource | string> {
    const { workingDir } = state.agent;
    const rows = await this.#agents.list();
    const entries = rows.map(({ id }) => ({ configPath: this.#agents.getPath(id), workingDir }));
    const match = matchLocalAgent(state, await loadEntries(entries));
    if (typeof match === 'string') return match;
    const stats = await stat(workingDir).catch(() => undefined);
    return stats?.isDirectory() ? match : `its folder ${workingDir} is not on this machine`;
  }

  #readState(runId: string): Promise<RunState> {
    return withIntactJournal(this.#store, runId, systemClock, async ({ state }) => state);
  }
}
