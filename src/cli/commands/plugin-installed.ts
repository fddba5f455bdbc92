// The commands that install and manage plugins.
import {
  PINNED_NOTE,
  formatBuild,
  escapeLine,
  getTrustLabel,
  ReinsError,
  actionLabels,
  describeInstallation,
  formatReviewTitle,
  listFormFields,
  toConfigNumbers,
} from '../../harness/format/index.ts';
import type { PluginSettings } from '../../harness/runtime/entries/plugins.ts';
import { createHomeRuntime } from '../../harness/runtime/entries/runs.ts';
import type { Plugins, PluginReview, InstalledPlugin } from '../../harness/runtime/index.ts';
import { type OutputOptions, printNote, printResult, canAsk } from '../output.ts';
import { typedValue } from '../terminal/form-fields.ts';
import { paragraphs } from '../terminal/layout.ts';
import { pluginTable, nextStepsText, reviewText, settingsText } from '../terminal/plugin-text.ts';

export async function withPlugins<T>(work: (plugins: Plugins) => Promise<T>): Promise<T> {
  const runtime = createHomeRuntime();
  try {
    return await work(await runtime.plugins());
  } finally {
    await runtime.close();
  }
}

export async function list(options: OutputOptions): Promise<void> {
  const [installed, damaged] = await withPlugins((plugins) =>
    Promise.all([plugins.list(), plugins.damaged()]),
  );
  for (const { message } of damaged) printNote(escapeLine(message));
  printResult(options, installed, () =>
    installed.length > 0
      ? pluginTable(installed)
      : 'No plugins are installed. Add one with: reins plugin add FILE',
  );
}

export async function setEnabled(id: string, enabled: boolean, options: OutputOptions) {
  const plugin = await withPlugins((plugins) => plugins.setEnabled(id, enabled));
  printResult(options, plugin, () =>
    escapeLine(enabled ? `Enabled ${id}.` : `Disabled ${id}. ${PINNED_NOTE}`),
  );
}

export async function rollBack(id: string, options: OutputOptions & { to?: string }) {
  const plugin = await withPlugins((plugins) => plugins.rollBack(id, options.to));
  printResult(options, plugin, () =>
    escapeLine(
      `New runs use ${formatBuild(plugin.build)}. ${getTrustLabel(plugin.build)}. ${PINNED_NOTE}`,
    ),
  );
}

export async function remove(id: string, options: OutputOptions): Promise<void> {
  await withPlugins((plugins) => plugins.remove(id));
  printResult(options, { removed: id }, () => escapeLine(`Removed ${id}. ${PINNED_NOTE}`));
}

interface AddOptions extends OutputOptions {
  yes?: boolean;
  review?: boolean;
  digest?: string;
}

async function confirmInstall(review: PluginReview, verb: string): Promise<void> {
  if (!canAsk()) {
    throw new ReinsError(
      'invalid_input',
      `there is no terminal to ask on. To install this build, add --yes --digest ${review.build.digest}`,
    );
  }
  const { askConfirmation } = await import('../terminal/questions.ts');
  if (!(await askConfirmation(escapeLine(formatReviewTitle(review)), verb)))
    throw new ReinsError('refused', 'nothing was installed.');
}

export const add = (file: string, options: AddOptions) =>
  withPlugins(async (plugins) => {
    const review = await plugins.review(file);
    const { action, build } = review;
    if (options.digest !== undefined && options.digest.toLowerCase() !== build.digest)
      throw new ReinsError('refused', `${file} has another digest: ${build.digest}`);
    if (options.review) return printResult(options, review, () => reviewText(review));

    if (action !== 'same') {
      printNote(`${reviewText(review)}\n`);
      if (!options.yes) await confirmInstall(review, actionLabels[action].ask);
    }
    const plugin = await plugins.install(file, build.digest);
    printResult(options, { action, ...plugin }, () =>
      paragraphs([escapeLine(`${describeInstallation(review)}.`), nextStepsText(plugin)]),
    );
  });

interface ConfigureOptions extends OutputOptions {
  set?: [string, string][];
  secretRef?: [string, string][];
  unset?: string[];
}

function applySettingChanges(
  { build, settings }: InstalledPlugin,
  { set = [], secretRef = [], unset = [] }: ConfigureOptions,
): PluginSettings {
  const fields = listFormFields({ schema: build.configSchema });
  const config = new Map(Object.entries(settings.config));
  const secretRefs = new Map(Object.entries(settings.secretRefs));
  const known = [...fields, ...build.secrets].map(({ name }) => name);
  const unknown = (name: string) =>
    new ReinsError(
      'invalid_input',
      `${build.id} has no setting "${name}". It has: ${known.join(', ') || 'none'}.`,
    );

  for (const name of unset) {
    if (!config.delete(name) && !secretRefs.delete(name) && !known.includes(name))
      throw unknown(name);
  }
  for (const [name, text] of set) {
    const field = fields.find((each) => each.name === name);
    const secret = build.secrets.find((each) => each.name === name);
    if (field) config.set(name, toConfigNumbers(typedValue(field, text)));
    else if (secret) {
      throw new ReinsError(
        'invalid_input',
        `${name} is a secret, and settings are stored with each run. Set the environment variable ${secret.variable}, or name another with --secret-ref.`,
      );
    } else throw unknown(name);
  }
  for (const [name, variable] of secretRef) secretRefs.set(name, variable);
  return { config: Object.fromEntries(config), secretRefs: Object.fromEntries(secretRefs) };
}

export const configure = (id: string, options: ConfigureOptions) =>
  withPlugins(async (plugins) => {
    const before = (await plugins.list()).find(({ build }) => build.id === id);
    if (!before) {
      const damage = (await plugins.damaged()).find((each) => each.id === id);
      if (damage) throw new ReinsError('damaged', damage.message);
      throw new ReinsError('not_found', `No plugin "${id}" is installed.`);
    }
    const changes = options.set ?? options.secretRef ?? options.unset;
    const plugin = changes
      ? await plugins.configure(id, applySettingChanges(before, options))
      : before;
    printResult(options, plugin, () => settingsText(plugin));
  });
