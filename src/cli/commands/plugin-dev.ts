import { once } from 'node:events';
import path from 'node:path';
import { type Json, ReinsError, escapeJson, escapeLine } from '../../harness/format/index.ts';
import {
  type Implementation,
  type PluginDescriptor,
  type ToolOutcome,
  openPlugin,
  withVariables,
} from '../../harness/runtime/entries/plugins.ts';
import { type Build, buildPlugin } from '../../plugin-sdk/build/build.ts';
import { differenceLines } from '../../plugin-sdk/build/differences.ts';
import { PROJECT_FILE, loadProject } from '../../plugin-sdk/build/project.ts';
import { InputWatch } from '../../plugin-sdk/build/watch.ts';
import { EXIT } from '../exit-codes.ts';
import { watchInterrupts } from '../interrupts.ts';
import { type OutputOptions, canAsk, printError, printNote, printResult } from '../output.ts';
import { lines, paint, paintState, paragraphs, quoted, section } from '../terminal/layout.ts';
import { askSecret, choose, isDismissal } from '../terminal/questions.ts';
import {
  type DevRequest,
  type Execution,
  type RequestOptions,
  requestOf,
} from './plugin-dev-request.ts';

interface DevOptions extends OutputOptions, RequestOptions {
  implementation: Implementation | 'auto' | 'all';
  watch?: boolean;
  yes?: boolean;
}

/** As a run would record the call. */
interface Result {
  implementation: Implementation;
  state: 'succeeded' | 'failed' | 'unknown';
  output: Json;
  /** Set if no reply came: the runtime failed, or the tool could not tell what it did. */
  fault?: string;
}

function resultOf(implementation: Implementation, outcome: ToolOutcome, writes: boolean): Result {
  switch (outcome.state) {
    case 'succeeded':
    case 'failed':
      return { implementation, state: outcome.state, output: outcome.output };
    case 'unsent':
      return { implementation, state: 'failed', output: outcome.message, fault: 'unsent' };
    case 'unanswered': {
      const state = writes ? 'unknown' : 'failed';
      return { implementation, state, output: outcome.message, fault: outcome.code };
    }
  }
}

/** Each implementation words a runtime failure in its own way. */
const comparable = ({ state, output, fault }: Result) => ({ state, ...(!fault && { output }) });

const resultText = ({ implementation, state, output }: Result) =>
  lines([
    `${paint('bold', implementation)} ${paintState(state, state)}`,
    quoted(typeof output === 'string' ? output : escapeJson(output)),
  ]);

/** What lasts from one build to the next. */
class Trial {
  readonly #dir: string;
  readonly #options: DevOptions;
  readonly #request: DevRequest;
  readonly #signal: AbortSignal;
  readonly #typedSecrets = new Map<string, string | undefined>();
  #hasWritten = false;

  constructor(dir: string, options: DevOptions, signal: AbortSignal) {
    this.#dir = dir;
    this.#options = options;
    this.#request = requestOf(options);
    this.#signal = signal;
  }

  async #secrets({ id, secrets }: PluginDescriptor, { variables }: Execution) {
    const stranger = variables.keys().find((name) => !secrets.some((s) => s.name === name));
    if (stranger) throw new ReinsError('invalid_input', `${id} has no secret named ${stranger}.`);
    const values: Record<string, string> = {};
    for (const { name, optional, variable: usual } of withVariables(id, secrets)) {
      let value = process.env[variables.get(name) ?? usual] || this.#typedSecrets.get(name);
      const isNeeded = !optional || variables.has(name);
      if (!value && isNeeded && canAsk())
        this.#typedSecrets.set(name, (value = await askSecret(name)));
      if (value) values[name] = value;
      // What followed --secret is not repeated, in case it was the value itself.
      else if (isNeeded)
        throw new ReinsError(
          'missing_secret',
          `the secret ${name} has no value. Set ${usual}, or name a variable that is set with --secret ${name}=VARIABLE.`,
        );
    }
    return values;
  }

  async #mayWrite(tool: string, implementation: Implementation): Promise<boolean> {
    if (!this.#hasWritten || this.#options.yes) return true;
    if (!canAsk()) {
      printNote(`${tool} is a write, so it was not repeated. Add --yes to repeat it.`);
      return false;
    }
    const choices = [
      { key: 'y', name: 'Yes, write again', value: 'yes' },
      { key: 'n', name: 'No', value: 'no' },
    ];
    const question = `${tool} is a write and has been called. Call it again, as ${implementation}?`;
    return (await choose(question, choices, this.#signal)) === 'yes';
  }

  async #execute(build: Build, kinds: readonly Implementation[], call: Execution) {
    const { tool, args, config } = call;
    const writes = build.descriptor.tools.find(({ name }) => name === tool)?.effect === 'write';
    if (writes && kinds.length > 1 && !this.#options.yes && !canAsk())
      throw new ReinsError(
        'refused',
        `${tool} is a write, and "all" would call it twice. Add --yes, or choose one implementation. Nothing was called.`,
      );
    const secrets = await this.#secrets(build.descriptor, call);
    const results: Result[] = [];
    for (const implementation of kinds) {
      if (writes && !(await this.#mayWrite(tool, implementation))) break;
      this.#signal.throwIfAborted();
      const plugin = await openPlugin(build.folder, { implementation, config, secrets }).catch(
        (error: unknown) => {
          if (error instanceof Error) error.message = build.locate(implementation, error.message);
          throw error;
        },
      );
      this.#hasWritten ||= writes;
      const outcome = await plugin
        .call(tool, args, { signal: this.#signal })
        .finally(() => plugin.close());
      const log = build.locate(implementation, plugin.log()).trimEnd();
      if (log) printNote(lines([paint('dim', `${implementation} log`), quoted(log)]));
      results.push(resultOf(implementation, outcome, writes));
    }
    return results;
  }

  /** Builds, calls and prints. Gives the exit code. */
  async round(onInput?: (file: string) => void): Promise<number> {
    const { implementation: asked } = this.#options;
    const project = await loadProject(this.#dir);
    const only = asked === 'auto' || asked === 'all' ? undefined : asked;
    await using build = await buildPlugin(project, { only, onInput });
    const kinds = only ? [only] : project.implementations.slice(0, asked === 'auto' ? 1 : 2);
    const request = this.#request;
    const output = build.descriptor as Json;
    const results =
      request.operation === 'execute'
        ? await this.#execute(build, kinds, request)
        : kinds.map((implementation): Result => ({ implementation, state: 'succeeded', output }));
    if (results.length === 0) return EXIT.failed;

    const [wasm, other] = results.map(comparable);
    const differences = other && differenceLines(wasm, other);
    const agree = differences && differences.length === 0;
    const { id, version } = build.descriptor;
    const report = { id, version, operation: request.operation, results, agree, differences };
    printResult(this.#options, report, () =>
      paragraphs([
        ...results.map(resultText),
        agree && 'The implementations agree.',
        section('The implementations differ', (differences ?? []).map(escapeLine).join('\n')),
      ]),
    );
    const isWell = agree !== false && results.every(({ state }) => state === 'succeeded');
    return isWell ? EXIT.done : EXIT.failed;
  }
}

async function watchRounds(trial: Trial, dir: string, signal: AbortSignal): Promise<void> {
  const project = await loadProject(dir);
  const stopped = once(signal, 'abort');
  while (!signal.aborted) {
    using inputs = new InputWatch();
    inputs.add(path.join(project.dir, PROJECT_FILE));
    try {
      await trial.round(inputs.add);
    } catch (error) {
      if (signal.aborted || isDismissal(error)) return;
      printError(error);
      inputs.includesNewFiles = true;
    }
    printNote(paint('dim', 'Watching for changes. Ctrl-C stops.'));
    await Promise.race([inputs.changed, stopped]);
  }
}

export async function develop(dir: string, options: DevOptions): Promise<void> {
  using interrupts = watchInterrupts();
  const trial = new Trial(dir, options, interrupts.first);
  if (options.watch) await watchRounds(trial, dir, interrupts.first);
  else process.exitCode = await trial.round();
}
