import { isDeepStrictEqual } from 'node:util';
import { computeJsonDigest, isObject, computeSha256 } from '../util/json.ts';
import type { ToolDescriptor } from './tool.ts';
import { type Config, configSchema } from './config.ts';
import type { PluginPin } from './plugin-config.ts';

/** A normalised config and its working directory. Loading one starts no process. */
export interface AgentSource {
  config: Config;
  /** The base directory of relative paths and commands. */
  workingDir: string;
  /** The config's source file. No tool may access it. */
  configPath?: string;
  /** For a delegated run: its ancestors, root first. Each one's policy also applies. */
  ancestors?: {
    agent: string;
    policy: Config['policy'];
    configPath?: string;
    /** Maps each of its secret names to the minimum length at which the value is masked. */
    secrets?: Record<string, number>;
  }[];
}

/** A run's immutable configuration. It contains names of secrets, never values. */
export interface AgentSnapshot extends AgentSource {
  tools: ToolDescriptor[];
  /** One for each of the config's `plugins`. Absent if it has none. */
  pins?: PluginPin[];
  fingerprint: string;
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null)
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** The value as it will read back from a store. */
const cloneAsStored = <T>(value: T) => JSON.parse(JSON.stringify(value)) as T;

export function takeSnapshot(
  { config, workingDir, configPath, ancestors, pins }: AgentSource & Pick<AgentSnapshot, 'pins'>,
  tools: ToolDescriptor[],
): AgentSnapshot {
  const content = cloneAsStored({ config, workingDir, ancestors, tools, pins });
  return deepFreeze({ ...content, configPath, fingerprint: computeJsonDigest(content) });
}

/** Hashes of stored configs that lack no default. Runs of one agent share a config, and parsing it is slow. */
const completeConfigHashes = new Set<string>();
const MAX_CACHED_CONFIGS = 1000;

/** A stored snapshot, with the defaults of any config fields that are newer than it. */
export function addDefaults(snapshot: AgentSnapshot): AgentSnapshot {
  const stored = JSON.stringify(snapshot.config);
  const key = computeSha256(stored);
  if (completeConfigHashes.has(key)) return snapshot;
  const config = cloneAsStored(
    configSchema.safeParse(snapshot.config, { jitless: true }).data ?? snapshot.config,
  );
  if (completeConfigHashes.size === MAX_CACHED_CONFIGS) completeConfigHashes.clear();
  if (JSON.stringify(config) === stored) completeConfigHashes.add(key);
  return { ...snapshot, config };
}

/** The dotted paths at which two normalised configs differ. */
export function diffConfigs(before: Config, after: Config): string[] {
  const diffValues = (a: unknown, b: unknown, keyPath: string): string[] => {
    if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
      return a.flatMap((item, index) => diffValues(item, b[index], `${keyPath}[${index}]`));
    }
    if (!isObject(a) || !isObject(b)) return isDeepStrictEqual(a, b) ? [] : [keyPath];
    return Object.keys({ ...a, ...b }).flatMap((key) =>
      diffValues(a[key], b[key], keyPath ? `${keyPath}.${key}` : key),
    );
  };
  return diffValues(before, after, '');
}

/**
 * Maps each tool name to the name sent to a model. Providers accept only `[A-Za-z0-9_-]{1,64}`, and
 * some no leading digit. A name that is too long or would collide gets a hash of the original.
 */
export function buildWireNames(names: string[]): Map<string, string> {
  const groups = Map.groupBy(names, (name) =>
    name.replace(/[^\w-]/g, '_').replace(/^(?=[\d-])/, '_'),
  );
  const wireNames = new Map<string, string>();
  for (const [base, group] of groups) {
    for (const name of group) {
      const fits = base.length <= 64 && (group.length === 1 || base === name);
      wireNames.set(name, fits ? base : `${base.slice(0, 51)}_${computeSha256(name).slice(0, 12)}`);
    }
  }
  return wireNames;
}
