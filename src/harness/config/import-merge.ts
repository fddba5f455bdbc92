// Adds imported bindings to a config's text.
import { appendItems } from './config-text.ts';
import type { ConfigInput } from './config.ts';
import { parseConfig } from './document.ts';
import type { ServerInput } from './import-server.ts';

/** A complete config for `servers`. Its provider is the fixture, until the operator names a model. */
export function buildConfigWithServers(servers: ServerInput[]): ConfigInput {
  return {
    schemaVersion: 1,
    provider: { mode: 'fixture' },
    policy: { mode: 'ask' },
    mcp: servers,
  };
}

/**
 * Appends bindings to a config's text, preserving comments, indentation and line endings. Throws
 * unless the config is valid both before and after. `name` identifies the source in an error.
 */
export function addServers(source: string, servers: ServerInput[], name: string): string {
  parseConfig(source, name);
  const bom = source.startsWith('\uFEFF') ? '\uFEFF' : '';
  const text = appendItems(source.slice(bom.length), ['mcp'], servers);
  parseConfig(text, `${name} (with the new bindings)`);
  return bom + text;
}
