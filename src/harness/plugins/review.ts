import { isDeepStrictEqual } from 'node:util';
import { toText } from '../util/json.ts';
import { listFormFields } from '../format/form.ts';
import type { PluginBuild, PluginChange, PluginReview, PluginTool } from '../config/plugin-api.ts';
import { listSecretsInArguments } from './mcpb.ts';
import { listAddresses, getSettingDefault } from './settings.ts';
import type { Bundle } from './verify.ts';

type Difference = Pick<PluginChange, 'detail' | 'widens'>;

interface Aspect<T> {
  subject: PluginChange['subject'];
  of(build: PluginBuild): Iterable<readonly [string, T]>;
  added(value: T): Difference;
  changed?(before: T, after: T): Difference;
  removalWidens?(name: string): boolean;
}

function diffAspect<T>(aspect: Aspect<T>, older: PluginBuild, newer: PluginBuild): PluginChange[] {
  const { subject } = aspect;
  const [before, after] = [new Map(aspect.of(older)), new Map(aspect.of(newer))];
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((name): PluginChange[] => {
    const [from, to] = [before.get(name), after.get(name)];
    if (to === undefined)
      return [{ subject, change: 'removed', name, widens: aspect.removalWidens?.(name) ?? false }];
    if (from === undefined) return [{ subject, change: 'added', name, ...aspect.added(to) }];
    if (isDeepStrictEqual(from, to)) return [];
    return [{ subject, change: 'changed', name, widens: false, ...aspect.changed?.(from, to) }];
  });
}

/** Either change of effect widens: a new write can do more, and a new read skips approval. */
function diffTool(before: PluginTool, after: PluginTool): Difference {
  const parts = [
    before.effect !== after.effect && `${before.effect} → ${after.effect}`,
    before.description !== after.description && 'its description',
    !isDeepStrictEqual(before.inputSchema, after.inputSchema) && 'its arguments',
  ];
  return { detail: parts.filter(Boolean).join(', '), widens: before.effect !== after.effect };
}

function diffBuilds(older: PluginBuild, newer: PluginBuild): PluginChange[] {
  const compare = <T>(aspect: Aspect<T>) => diffAspect(aspect, older, newer);
  return [
    ...compare<boolean>({
      subject: 'implementation',
      of: (build) => build.implementations.map((name) => [name, true] as const),
      added: () => ({ widens: false }),
      removalWidens: (name) => name === 'wasm',
    }),
    ...compare<string>({
      subject: 'command',
      of: ({ command }) => (command ? [['command', command.join(' ')]] : []),
      added: (line) => ({ detail: line, widens: true }),
      changed: (before, after) => ({ detail: `${before} → ${after}`, widens: true }),
    }),
    ...compare<PluginTool>({
      subject: 'tool',
      of: (build) => build.tools.map((tool) => [tool.name, tool] as const),
      added: ({ effect }) => ({ detail: effect, widens: true }),
      changed: diffTool,
    }),
    ...compare<string>({
      subject: 'host',
      of: (build) =>
        build.permissions.hosts.map((host) =>
          typeof host === 'string'
            ? [host, '']
            : [
                `the address in ${host.setting}`,
                toText(getSettingDefault(build, host.setting) ?? ''),
              ],
        ),
      added: (fallback) => ({ ...(fallback && { detail: `default ${fallback}` }), widens: true }),
      changed: (before, after) => ({
        detail: `default ${before || 'none'} → ${after || 'none'}`,
        widens: after !== '',
      }),
    }),
    ...compare<string>({
      subject: 'folder',
      of: (build) => build.permissions.folders.map(({ setting, access }) => [setting, access]),
      added: (access) => ({ detail: access, widens: true }),
      changed: (before, after) => ({ detail: `${before} → ${after}`, widens: after === 'write' }),
    }),
    ...compare<string>({
      subject: 'secret',
      of: (build) =>
        build.secrets.map(({ name, optional }) => [name, optional ? 'optional' : 'required']),
      added: (detail) => ({ detail, widens: true }),
      changed: (before, after) => ({ detail: `${before} → ${after}`, widens: false }),
    }),
    ...compare<object>({
      subject: 'setting',
      of: (build) =>
        listFormFields({ schema: build.configSchema }).map((field) => [field.name, field]),
      added: () => ({ widens: false }),
    }),
  ];
}

/** A pre-release comes before its release. */
function isOlder(version: string, other: string): boolean {
  const split = (text: string) => text.replace(/\+.*/, '').split(/-(.*)/, 2);
  const [[core = '', pre], [otherCore = '', otherPre]] = [split(version), split(other)];
  const order = new Intl.Collator('en', { numeric: true });
  if (core !== otherCore) return order.compare(core, otherCore) < 0;
  return pre !== undefined && (otherPre === undefined || order.compare(pre, otherPre) < 0);
}

function listWarnings(bundle: Bundle): string[] {
  const { build } = bundle;
  switch (bundle.kind) {
    case 'reins':
      return listAddresses(build, {}).map(
        ([setting, address]) => `Unless you set ${setting}, it can reach ${toText(address)}.`,
      );
    case 'mcpb':
      return [
        'Its server may offer more tools than are listed. Each counts as a write unless an agent says otherwise.',
        ...(bundle.signed ? ['It carries a signature, which Reins does not check.'] : []),
        ...listSecretsInArguments(bundle.manifest).map(
          (name) =>
            `It takes the secret ${name} on its command line, where other users of this computer may see it.`,
        ),
      ];
  }
}

export function buildReview(bundle: Bundle, installed: PluginBuild | undefined): PluginReview {
  const { build } = bundle;
  const warnings = listWarnings(bundle);
  if (!installed) return { build, action: 'install', changes: [], warnings };
  const { version, digest } = installed;
  const direction = isOlder(build.version, version) ? 'downgrade' : 'upgrade';
  return {
    build,
    action: digest === build.digest ? 'same' : direction,
    installed: { version, digest },
    changes: diffBuilds(installed, build),
    warnings,
  };
}
