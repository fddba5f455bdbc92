import type { Config } from './config.ts';
import type { PluginPin } from './plugin-config.ts';
import { listServerSecrets } from './server-config.ts';
import type { AgentSource } from './snapshot.ts';
import { getChildConfig, listDescendants } from './child-agents.ts';
import { isExactNumber } from '../util/json-codec/exact-number.ts';
import { type Json, toText, isObject } from '../util/json.ts';
import { SecretFinder } from './secret-patterns.ts';

export type SecretLookup = (name: string) => string | undefined | Promise<string | undefined>;

/** Shorter values are placeholders such as "ollama", and masking them would mangle ordinary words. */
const MIN_KEY_LENGTH = 8;
const MIN_SERVER_SECRET_LENGTH = 4;
/** Configs pass these through `envRefs`, but they are not secret, and they occur in every path. */
const PUBLIC_VARIABLE =
  /^(PATH|HOME|USERPROFILE|USER|USERNAME|LOGNAME|SHELL|LANG|PWD|TMPDIR|TEMP|TMP)$/;

const formatMask = (name: string) => `[masked secret ${name}]`;
const MASK = /\[masked secret [\w()]+\]/;
const MASK_SEPARATOR = new RegExp(`(${MASK.source})`);

/** Maps each secret name to the minimum length at which its value is masked. Those of `onWait` are optional. */
export function listSecretNames(config: Config, withOnWait = true): Map<string, number> {
  const names = new Map<string, number>();
  for (const entry of config.agents) {
    const child = getChildConfig(entry);
    for (const [name, minLength] of child ? listSecretNames(child, withOnWait) : [])
      names.set(name, minLength);
  }
  for (const { apiKeyEnv } of [config.provider, ...(config.provider.fallbacks ?? [])])
    if (apiKeyEnv) names.set(apiKeyEnv, MIN_KEY_LENGTH);
  const programs = [...config.commands, ...(withOnWait && config.onWait ? [config.onWait] : [])];
  const programSecrets = programs.flatMap(({ envRefs }) => Object.values(envRefs));
  for (const name of [...config.mcp.flatMap(listServerSecrets), ...programSecrets])
    names.set(name, PUBLIC_VARIABLE.test(name) ? Infinity : MIN_SERVER_SECRET_LENGTH);
  return names;
}

/** As `listSecretNames`, with those of plugins, and without the names that are never masked. */
export function listMaskedNames(config: Config, pins: PluginPin[]): Record<string, number> {
  const pluginSecrets = pins.flatMap((pin) => pin.secrets);
  return Object.fromEntries([
    ...listSecretNames(config)
      .entries()
      .filter(([, minLength]) => minLength < Infinity),
    ...pluginSecrets.map(({ variable }) => [variable, MIN_SERVER_SECRET_LENGTH] as const),
  ]);
}

export function containsMask(text: string): boolean {
  return MASK.test(text);
}

export const hasSecrets = (config: Config) =>
  listSecretNames(config).size > 0 ||
  [config, ...listDescendants(config).map(getChildConfig)].some((each) => each?.plugins.length);

/** Holds the values of one config's secrets, and masks them in other data. */
export class Secrets {
  readonly values = new Map<string, string>();
  readonly missing: string[] = [];
  /** Maps each masked name to the minimum length at which its value is masked. */
  readonly masked: Record<string, number> = {};
  /** The values that are long enough to mask, by name. */
  readonly #maskable = new Map<string, string>();
  #cachedFinder: SecretFinder | undefined;

  static async resolve(
    config: Config,
    lookUp: SecretLookup | undefined,
    pins: PluginPin[] = [],
    ancestors: AgentSource['ancestors'] = [],
  ): Promise<Secrets> {
    const secrets = new Secrets();
    const inherited = ancestors.flatMap((ancestor) => Object.entries(ancestor.secrets ?? {}));
    const names = new Map([...inherited, ...listSecretNames(config)]);
    const required = new Set(listSecretNames(config, false).keys());
    for (const { variable, optional } of pins.flatMap((pin) => pin.secrets)) {
      names.set(variable, MIN_SERVER_SECRET_LENGTH);
      if (!optional) required.add(variable);
    }
    for (const [name, minLength] of names) {
      if (minLength < Infinity) secrets.masked[name] = minLength;
      const value = process.env[name] || (await lookUp?.(name));
      if (value) secrets.#add(name, value, minLength);
      else if (required.has(name)) secrets.missing.push(name);
    }
    return secrets;
  }

  /** Creates an instance from explicit `values`, without a lookup. */
  static fromValues(values: Record<string, string>): Secrets {
    const secrets = new Secrets();
    for (const [name, value] of Object.entries(values))
      secrets.#add(name, value, MIN_SERVER_SECRET_LENGTH);
    return secrets;
  }

  #add(name: string, value: string, minLength: number): void {
    this.values.set(name, value);
    const trimmed = value.trim().toWellFormed();
    if (trimmed.length >= minLength) this.#maskable.set(name, trimmed);
  }

  get #finder(): SecretFinder | undefined {
    if (this.#maskable.size === 0) return undefined;
    return (this.#cachedFinder ??= new SecretFinder(this.#maskable));
  }

  #replace(input: string, format: (mask: string, match: string) => string): string {
    const finder = this.#finder;
    if (!finder) return input;
    const maskPart = (text: string) => {
      let [result, offset] = ['', 0];
      for (const { name, start, end } of finder.findAll(text)) {
        result += text.slice(offset, start) + format(formatMask(name), text.slice(start, end));
        offset = end;
      }
      return result + text.slice(offset);
    };
    // A mask can contain a short secret, such as "secret", and must not be masked again.
    return input
      .split(MASK_SEPARATOR)
      .map((part, index) => (index % 2 === 0 ? maskPart(part) : part))
      .join('');
  }

  readonly mask = (text: string): string => this.#replace(text, (mask) => mask);

  /** As `mask`, but preserves line numbers. */
  maskLines(text: string): string {
    return this.#replace(text, (mask, match) => match.replace(/[^\r\n]+/g, () => mask));
  }

  /** Masks only a number that equals the whole secret: others contain a short one by chance. */
  #maskNumber(digits: string): string | undefined {
    const masked = this.mask(digits);
    return MASK.exec(masked)?.[0] === masked ? masked : undefined;
  }

  /** Masks every string, key and number in a JSON value. */
  maskAll<T>(value: T): T {
    const maskValue = (item: Json): Json => {
      if (typeof item === 'string') return this.mask(item);
      if (typeof item === 'number' || isExactNumber(item))
        return this.#maskNumber(toText(item)) ?? item;
      if (Array.isArray(item)) return item.map(maskValue);
      if (!isObject(item)) return item;
      return Object.fromEntries(
        Object.entries(item).map(([key, child]) => [this.mask(key), maskValue(child)]),
      );
    };
    return this.#finder ? (maskValue(value as Json) as T) : value;
  }

  maskBytes(bytes: Uint8Array): Uint8Array {
    return this.#finder
      ? Buffer.from(this.mask(Buffer.from(bytes).toString('latin1')), 'latin1')
      : bytes;
  }

  /** The name of a secret of at least `MIN_KEY_LENGTH` characters whose value occurs in `text`. */
  findSecretName(text: string): string | undefined {
    const isSecret = (name: string, value: string) =>
      value.length >= MIN_KEY_LENGTH && !PUBLIC_VARIABLE.test(name);
    return [...this.values].find(
      ([name, value]) => isSecret(name, value) && text.includes(value),
    )?.[0];
  }

  /** Masks a stream, buffering any suffix that the next chunk could complete to a secret. */
  maskStream(emit: (text: string) => void): { write(chunk: string): void; end(): void } {
    let buffer = '';
    const flushPrefix = (length: number) => {
      if (length > 0) emit(this.mask(buffer.slice(0, length)));
      buffer = buffer.slice(length);
    };
    return {
      write: (chunk) => {
        buffer += chunk;
        flushPrefix(this.#finder?.getStableLength(buffer) ?? buffer.length);
      },
      end: () => flushPrefix(buffer.length),
    };
  }
}
