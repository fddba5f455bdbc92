// The console's and the CLI's text about a plugin. Names and descriptions in it are the author's.
import type { JsonObject } from '../util/json.ts';
import type {
  InstalledPlugin,
  PluginBuild,
  PluginChange,
  PluginReview,
} from '../config/plugin-api.ts';
import type { Field } from './form.ts';

export const formatBuild = ({ id, version }: Pick<PluginBuild, 'id' | 'version'>) =>
  `${id} ${version}`;

export const getTrustLabel = ({ sandboxed }: PluginBuild) =>
  sandboxed ? 'Sandboxed' : 'Runs with your full rights';

const FULL_RIGHTS = 'can read and change your files, use the network and start programs';

/** Describes the plugin's sandbox, or that it has none. */
export function describeTrust({ sandboxed, implementations }: PluginBuild): string {
  if (!sandboxed)
    return `It is a program on this computer, and ${FULL_RIGHTS}, whatever it declares. Use it only if you trust its author.`;
  const sandbox = 'It runs as WebAssembly, and reaches only what its permissions list.';
  return implementations.includes('process')
    ? `${sandbox} The bundle also has a process form, which would run with your full rights. That runs only for an agent whose config asks for it.`
    : sandbox;
}

export function describeImplementations({ kind, implementations }: PluginBuild): string {
  if (kind === 'mcpb') return 'An MCP server';
  const names = implementations.map((name) => (name === 'wasm' ? 'WebAssembly' : 'A process'));
  return names.length > 1 ? 'WebAssembly, or a process on request' : names.join('');
}

/** Each kind of access, with a line for each grant. `config` resolves the grants that name a setting. */
export function describePermissions(
  { sandboxed, permissions: { hosts, folders }, secrets }: PluginBuild,
  config: JsonObject = {},
): Record<'Network' | 'Files' | 'Secrets', string[]> {
  const showSetting = (kind: string, setting: string) => {
    const value = config[setting];
    return typeof value === 'string'
      ? `${value} (setting "${setting}")`
      : `The ${kind} that the setting "${setting}" names`;
  };
  const orNone = (grants: string[]) => (grants.length > 0 ? grants : ['None']);
  const listGrants = (grants: string[], fullAccess: string) =>
    sandboxed ? orNone(grants) : [fullAccess, ...grants.map((grant) => `Declared: ${grant}`)];
  return {
    Network: listGrants(
      hosts.map((host) => (typeof host === 'string' ? host : showSetting('address', host.setting))),
      'Any address',
    ),
    Files: listGrants(
      folders.map(
        ({ setting, access }) =>
          `${showSetting('folder', setting)}, to ${access === 'write' ? 'read and write' : 'read'}`,
      ),
      'Any file that you can reach',
    ),
    Secrets: orNone(secrets.map(({ name, optional }) => (optional ? `${name} (optional)` : name))),
  };
}

const CHANGE_LABELS = { added: 'New', removed: 'Removed', changed: 'Changed' };

export const describePluginChange = ({ subject, change, name, detail }: PluginChange) =>
  `${CHANGE_LABELS[change]} ${subject} ${name}${detail ? `: ${detail}` : ''}`;

export const MORE_ACCESS = 'More access';
export const NO_CHANGES =
  'It declares the same tools, settings and permissions. Its code may differ.';

export const actionLabels = {
  install: { ask: 'Install', done: 'Installed' },
  upgrade: { ask: 'Upgrade', done: 'Upgraded' },
  downgrade: { ask: 'Downgrade', done: 'Downgraded' },
};

export function formatReviewTitle({ action, build, installed }: PluginReview): string {
  if (action === 'same') return `${formatBuild(build)} is already installed`;
  const { ask } = actionLabels[action];
  return action === 'install' || !installed
    ? `${ask} ${formatBuild(build)}?`
    : `${ask} ${build.id} from ${installed.version} to ${build.version}?`;
}

export function describeInstallation(review: PluginReview): string {
  const { action, build } = review;
  if (action === 'same') return formatReviewTitle(review);
  return `${actionLabels[action].done} ${build.id}${action === 'install' ? '' : ' to'} ${build.version}`;
}

/** The ways in which it differs from an installed, enabled and configured plugin. */
export const listPluginBadges = ({ enabled, linkedFrom, settingsFault }: InstalledPlugin) => [
  ...(enabled ? [] : ['Disabled']),
  ...(linkedFrom === undefined ? [] : ['Linked']),
  ...(settingsFault === undefined ? [] : ['Needs settings']),
];

export const PINNED_NOTE = 'Runs that have started keep the build that they have.';

/** A setting's value, or else its default. */
export function formatSetting({ name, schema }: Field, config: JsonObject): string {
  const input = Object.hasOwn(config, name) ? config[name] : undefined;
  const value = input === undefined ? schema.default : input;
  if (value === undefined) return 'Not set';
  const items = [value]
    .flat()
    .map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
  return `${items.join(', ') || 'Empty'}${input === undefined ? ' (default)' : ''}`;
}

/** For display only. An argument is quoted if it is empty or has white space or quotes. */
export const formatCommand = (argv: string[]) =>
  argv.map((arg) => (/^[^\s"']+$/.test(arg) ? arg : JSON.stringify(arg))).join(' ');
