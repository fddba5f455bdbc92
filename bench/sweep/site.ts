// Where a scene is played: a Reins home, a working folder and one agent. It uses the built library.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type RunReport, createRuntime, fileGrants, fileStore, loadAgent } from 'reins';
import { budgets } from '../subjects/budgets.js';

export const AGENT = 'sweep.json';

/** All that another process needs to take the site up. */
export interface Facts {
  folder: string;
  size: number;
  runId?: string;
  /** The calls that await approval in that run. */
  waiting?: string[];
  artifactId?: string;
}

export function assertState({ run }: Pick<RunReport, 'run'>, state: string): void {
  assert.equal(run.state, state, run.detail ?? '');
}

export class Site {
  readonly facts: Facts;
  readonly home: string;
  readonly work: string;
  readonly config: string;
  readonly store;
  readonly grants;
  readonly runtime;

  constructor(facts: Facts) {
    this.facts = facts;
    this.home = this.at('home');
    this.work = this.at('work');
    this.config = path.join(this.home, 'agents', AGENT);
    this.store = fileStore(path.join(this.home, 'runs'));
    this.grants = fileGrants(path.join(this.home, 'grants'));
    this.runtime = createRuntime({
      grants: this.grants,
      pluginsDir: path.join(this.home, 'plugins'),
    });
  }

  get size(): number {
    return this.facts.size;
  }

  get runId(): string {
    return this.facts.runId ?? assert.fail('The scene has no run.');
  }

  get waiting(): string[] {
    return this.facts.waiting ?? [];
  }

  at(name: string): string {
    return path.join(this.facts.folder, name);
  }

  put(name: string, content: string | Uint8Array): void {
    fs.mkdirSync(path.dirname(this.at(name)), { recursive: true });
    fs.writeFileSync(this.at(name), content);
  }

  /** One item for each unit of the scene's size. */
  each<Item>(make: (n: number) => Item): Item[] {
    return Array.from({ length: this.size }, (_, n) => make(n));
  }

  /** An agent that plays these turns against the workspace server, and then answers. */
  setAgent(turns: object[], more: object = {}): void {
    const server = {
      binding: 'files',
      command: 'reins',
      args: ['mcp-workspace', '--root', '.'],
      discover: true,
      tools: ['read_file', 'list_directory', 'search_files'].map((remoteName) => ({
        name: `files.${remoteName}`,
        remoteName,
        effect: 'read',
      })),
    };
    const config = {
      schemaVersion: 1,
      provider: { mode: 'fixture', script: [...turns, { text: 'Done.' }] },
      policy: { mode: 'allow-all' },
      mcp: [server],
      budgets: { ...budgets, maxTokens: 1e12 },
      ...more,
    };
    fs.mkdirSync(this.work, { recursive: true });
    this.put(`home/agents/${AGENT}`, JSON.stringify(config).replaceAll('},{', '},\n{'));
  }

  agent() {
    return loadAgent(this.config, this.work);
  }

  /** Starts a new run, which becomes the site's. It must come to this state. */
  async run(state: string): Promise<RunReport> {
    const event = { goal: 'Sweep', externalId: crypto.randomUUID() };
    const report = await this.runtime.run(await this.agent(), event, { store: this.store });
    assertState(report, state);
    this.facts.runId = report.run.id;
    this.facts.waiting = report.invocations.flatMap((call) =>
      call.state === 'awaiting_approval' ? call.id : [],
    );
    return report;
  }
}
