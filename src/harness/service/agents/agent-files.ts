// Agents are config files in one directory, which other programs may also edit.
import { readFile, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import type { Config } from '../../config/config.ts';
import { checkConfigText, loadAgent, parseConfig, readDocument } from '../../config/document.ts';
import { ReinsError, hasCode } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import { createFile, replaceFile } from '../../util/replace-file.ts';
import { Mutex } from '../../util/mutex.ts';
import { agentIdField } from '../fields.ts';
import type { AgentFile, AgentRow, ReadAgent } from '../views.ts';
import { withName } from './agent-edits.ts';

const BOM = '\uFEFF';

export class AgentFiles {
  readonly #directory: string;
  /** The revision that Reins last wrote to each file. */
  readonly #savedRevisions = new Map<string, string>();
  /** Serializes changes, so that a concurrent one cannot overwrite another. */
  readonly #mutex = new Mutex();

  constructor(directory: string) {
    this.#directory = directory;
  }

  getPath(id: string): string {
    return path.join(this.#directory, id);
  }

  async list(): Promise<AgentRow[]> {
    const ids = (await readdir(this.#directory)).filter(
      (name) => agentIdField.safeParse(name).success,
    );
    const rows: AgentRow[] = [];
    for (const id of ids) rows.push(await this.#buildRow(id));
    return rows.sort((a, b) => a.name.localeCompare(b.name));
  }

  async read(id: string): Promise<ReadAgent> {
    const text = await readDocument(this.getPath(id));
    const revision = computeSha256(text);
    return { text, revision, savedHere: this.#savedRevisions.get(id) === revision };
  }

  async loadConfig(id: string): Promise<Config> {
    return (await loadAgent(this.getPath(id))).config;
  }

  /** Creates an agent from `text`, which must be a valid config. */
  create(name: string, text: string): Promise<{ agentId: string }> {
    return this.#mutex.run(async () => {
      await this.#requireUnusedName(name);
      const stem = (name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['agent']).join('-');
      const files = new Set((await readdir(this.#directory)).map((file) => file.toLowerCase()));
      let id = `${stem}.json`;
      for (let n = 2; files.has(id); n++) id = `${stem}-${n}.json`;
      await this.restore(id, withName(text, name));
      return { agentId: id };
    });
  }

  async duplicate(id: string, name: string): Promise<{ agentId: string }> {
    const { text } = await this.read(id);
    parseConfig(text, id);
    return this.create(name, text);
  }

  /** Writes a file that does not exist. */
  async restore(id: string, text: string): Promise<void> {
    await createFile(this.getPath(id), text).catch((error: unknown) => {
      throw hasCode(error, 'EEXIST') ? new ReinsError('refused', `${id} already exists.`) : error;
    });
  }

  /** The file keeps its name, since runs and scripts refer to it. */
  async rename(id: string, name: string): Promise<void> {
    await this.#requireUnusedName(name, id);
    await this.edit(id, (text) => withName(text, name));
  }

  delete(id: string): Promise<void> {
    return this.#mutex.run(() => rm(this.getPath(id), { force: true }));
  }

  /** Writes `text`, even if invalid, unless the file has changed since `revision`. */
  save(id: string, { text, revision }: AgentFile): Promise<AgentFile> {
    return this.#mutex.run(async () => {
      if ((await this.read(id)).revision !== revision)
        throw new ReinsError('refused', `${id} was changed outside Reins, so it was not saved.`);
      return this.#write(id, text);
    });
  }

  /** Changes the saved text. The file is unchanged unless it is valid both before and after. */
  async edit(
    id: string,
    change: (text: string, config: Config) => string | Promise<string>,
  ): Promise<void> {
    await this.#mutex.run(async () => {
      const { text } = await this.read(id);
      const edited = await change(text, parseConfig(text, id));
      const [problem] = checkConfigText(edited).problems ?? [];
      if (problem) throw new ReinsError('invalid_input', `Nothing was changed. ${problem.message}`);
      await this.#write(id, edited);
    });
  }

  async #write(id: string, text: string): Promise<AgentFile> {
    const revision = computeSha256(text);
    const hadBom = (await readFile(this.getPath(id), 'utf8')).startsWith(BOM);
    await replaceFile(this.getPath(id), hadBom ? BOM + text : text);
    this.#savedRevisions.set(id, revision);
    return { text, revision };
  }

  async #requireUnusedName(name: string, exceptId?: string): Promise<void> {
    if ((await this.list()).some((row) => row.name === name && row.id !== exceptId))
      throw new ReinsError('refused', `There is already an agent named ${name}.`);
  }

  async #buildRow(id: string): Promise<AgentRow> {
    const stem = path.parse(id).name;
    try {
      const { profile, provider, policy } = await this.loadConfig(id);
      const name = profile.name === 'agent' ? stem : profile.name;
      return { id, name, summary: `${provider.model ?? provider.mode} · ${policy.mode} policy` };
    } catch (error) {
      if (error instanceof ReinsError) return { id, name: stem };
      throw error;
    }
  }
}
