import type { InstalledPlugin, PluginReview } from '../../harness/runtime/index.ts';
import {
  NO_CHANGES,
  MORE_ACCESS,
  formatBuild,
  describeImplementations,
  describePermissions,
  describePluginChange,
  describeTrust,
  escapeLine,
  formatCommand,
  formatSetting,
  getTrustLabel,
  listFormFields,
  listPluginBadges,
} from '../../harness/format/index.ts';
import { fieldText } from './form-fields.ts';
import { indent, lines, paint, paragraphs, quoted, section, table } from './layout.ts';

const plainTable = (rows: string[][]) => table(rows.map((row) => row.map(escapeLine)));

function changesText({ installed, changes }: PluginReview): string | undefined {
  const rows = changes.map(
    (change) =>
      escapeLine(describePluginChange(change)) +
      (change.widens ? paint('yellow', `  ${MORE_ACCESS}`) : ''),
  );
  return (
    installed && section(escapeLine(`Changes from ${installed.version}`), lines(rows) || NO_CHANGES)
  );
}

/** The author's long texts come first, so that they cannot push the rights off the screen. */
export function reviewText(review: PluginReview): string {
  const { build, action, warnings } = review;
  const tools = build.tools.flatMap(({ name, effect, description }) => [
    `${escapeLine(name)}  ${paint(effect === 'write' ? 'yellow' : 'dim', effect)}`,
    description && indent(quoted(description)),
  ]);
  const permissions = Object.entries(describePermissions(build)).flatMap(([kind, grants]) =>
    grants.map((grant, index) => [index === 0 ? kind : '', grant]),
  );
  return paragraphs([
    lines([
      paint('bold', escapeLine(formatBuild(build))),
      build.description && quoted(build.description),
    ]),
    section('Tools', lines(tools)),
    section(
      'Build',
      plainTable([
        ['Runs as', describeImplementations(build)],
        ...(build.command ? [['Command', formatCommand(build.command)]] : []),
        ['SHA-256', build.digest],
      ]),
    ),
    section('Permissions', plainTable(permissions)),
    action !== 'same' && changesText(review),
    section('Warnings', lines(warnings.map(escapeLine))),
    section(
      paint(build.sandboxed ? 'green' : 'yellow', getTrustLabel(build)),
      describeTrust(build),
    ),
  ]);
}

export const pluginTable = (plugins: InstalledPlugin[]) =>
  plainTable([
    ['PLUGIN', 'VERSION', 'TOOLS', 'DIGEST', 'RIGHTS', 'STATE'],
    ...plugins.map((plugin) => [
      plugin.build.id,
      plugin.build.version,
      String(plugin.build.tools.length),
      plugin.build.digest.slice(0, 12),
      getTrustLabel(plugin.build),
      listPluginBadges(plugin).join(', ') || 'Enabled',
    ]),
  ]);

const secretsText = ({ build }: InstalledPlugin) =>
  section(
    'Secrets, from environment variables',
    plainTable(
      build.secrets.map(({ name, variable, optional }) => [
        name,
        variable,
        `${process.env[variable] ? 'set' : 'not set'}${optional ? ', optional' : ''}`,
      ]),
    ),
  );

export function settingsText(plugin: InstalledPlugin): string {
  const { build, settings, settingsFault } = plugin;
  const rows = listFormFields({ schema: build.configSchema }).flatMap((field) => [
    escapeLine(`${field.name}: ${formatSetting(field, settings.config)}`),
    indent(paint('dim', fieldText(field))),
  ]);
  return (
    paragraphs([
      section('Settings', lines(rows)),
      secretsText(plugin),
      settingsFault && paint('yellow', escapeLine(settingsFault)),
    ]) || `${build.id} has no settings.`
  );
}

export function nextStepsText(plugin: InstalledPlugin): string {
  const { build, enabled, settingsFault } = plugin;
  return paragraphs([
    secretsText(plugin),
    section(
      'Next',
      lines([
        !enabled && `It is disabled: reins plugin enable ${build.id}`,
        settingsFault && escapeLine(settingsFault),
        settingsFault && `Give its settings: reins plugin configure ${build.id} --set NAME=VALUE`,
        `Add it to an agent's config: "plugins": [{ "id": "${build.id}" }]`,
      ]),
    ),
  ]);
}
