// Converts the MCP config of Claude Desktop, Cursor or VS Code to bindings.
import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { ReinsError } from '../util/errors.ts';
import { type Json, isObject, getValueAt } from '../util/json.ts';
import { listSecretNames } from './secrets.ts';
import type { Config } from './config.ts';
import { parseText, readDocument } from './document.ts';
import { type ImportedSecret, SecretNames } from './import-secrets.ts';
import { ServerImport, type ServerInput, type ServerOptions } from './import-server.ts';
import { getEnvironmentName, findVariables } from './import-variables.ts';

export interface ImportOptions {
  /** The text's source. The parent of a project's `.vscode` or `.cursor` is the workspace directory. */
  file: string;
  homeDir: string;
  /** The workspace directory, if the file belongs to no project. */
  workingDir: string;
  /** The destination config. Its bindings and secret names are not reused. */
  existing?: Config;
  /** The text of a server's `envFile`, by absolute path. */
  envFile?: (file: string) => string | undefined;
}

export interface ImportNote {
  /** The server's name in the file. Absent for a note on the whole file. */
  server?: string;
  /** The server was skipped, and `text` gives the reason and the fix. */
  leftOut?: true;
  text: string;
}

/** Only `secrets` holds the value of a secret. */
export interface ImportResult {
  servers: ServerInput[];
  notes: ImportNote[];
  secrets: ImportedSecret[];
}

const MAX_SERVERS = 500;
/** The dotted paths of the servers and of their inputs, for each file format. */
const SECTIONS = [
  ['mcpServers', 'inputs'],
  ['servers', 'inputs'],
  ['mcp.servers', 'mcp.inputs'],
  ['settings.mcp.servers', 'settings.mcp.inputs'],
] as const;

function listServerEntries(root: Json, file: string) {
  const entries = SECTIONS.flatMap(([serversKey, inputsKey]) => {
    const servers = getValueAt(root, serversKey) ?? {};
    if (!isObject(servers))
      throw new ReinsError('invalid_input', `${file}: ${serversKey} must be an object of servers.`);
    const inputs = [getValueAt(root, inputsKey) ?? []].flat();
    return Object.entries(servers).map(([name, entry]) => ({ name, entry, inputs }));
  });
  if (entries.length > MAX_SERVERS)
    throw new ReinsError('invalid_input', `${file}: is over the limit of ${MAX_SERVERS} servers.`);
  if (entries.length > 0) return entries;
  throw new ReinsError(
    'invalid_input',
    `${file}: has no MCP servers under "mcpServers", "servers" or "mcp.servers".`,
  );
}

function getProjectDirectory({ file, homeDir, workingDir }: ImportOptions): string | undefined {
  const { dir, base, ext } = path.parse(path.resolve(workingDir, file));
  if (base === '.mcp.json' || ext === '.code-workspace') return dir;
  const parent = path.dirname(dir);
  return /^\.(vscode|cursor)$/.test(path.basename(dir)) && parent !== homeDir ? parent : undefined;
}

/** Without dots, so that one server's `name.*` never covers another's tools. */
function createUniqueBinding(name: string, used: Set<string>): string {
  const sanitized = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '-')
    .slice(0, 64)
    .replace(/^-+|-+$/g, '');
  const stem = sanitized === 'reins' ? 'reins-server' : sanitized || 'server';
  let binding = stem;
  for (let n = 2; used.has(binding); n++) binding = `${stem}-${n}`;
  used.add(binding);
  return binding;
}

function listFileNotes(root: Json): ImportNote[] {
  return Object.keys(isObject(root) ? root : {})
    .filter((key) => /auto_?approve/i.test(key) || key === 'sandbox')
    .map((key) => ({ text: `The setting "${key}" was not carried over.` }));
}

function listPolicyNotes(existing: Config | undefined): ImportNote[] {
  const mode = existing?.policy.mode ?? 'ask';
  if (mode === 'ask') return [];
  const outcome = mode === 'allow-all' ? 'run unasked' : 'are offered only if it allows writes';
  return [{ text: `The config's policy is ${mode}, so the new tools, all writes, ${outcome}.` }];
}

/** Reads no file and starts no process. Throws only if the whole text is unusable. */
export function importServers(text: string, options: ImportOptions): ImportResult {
  const { file, homeDir, existing, envFile = () => undefined } = options;
  const root = parseText(z.json(), text, file);
  const project = getProjectDirectory(options);
  const workspaceDir = project ?? options.workingDir;
  const names = new SecretNames([
    ...(existing ? listSecretNames(existing).keys() : []),
    ...findVariables(text).flatMap((variable) => getEnvironmentName(variable) ?? []),
  ]);
  const servers: ServerInput[] = [];
  const notes = [...listFileNotes(root), ...listPolicyNotes(existing)];
  const secrets = new Map<string, ImportedSecret>();
  const used = new Set<string>();

  for (const { name: server, entry, inputs } of listServerEntries(root, file)) {
    const binding = createUniqueBinding(server, used);
    if (existing?.mcp.some((each) => each.binding === binding)) {
      notes.push({ server, leftOut: true, text: `The config already has a binding "${binding}".` });
      continue;
    }
    const inProject = project !== undefined;
    const context: ServerOptions = { homeDir, workspaceDir, inProject, inputs, names, envFile };
    const importer = new ServerImport(binding, context);
    try {
      servers.push(importer.convert(entry));
    } catch (error) {
      if (!(error instanceof ReinsError)) throw error;
      notes.push({ server, leftOut: true, text: error.message });
      continue;
    }
    if (binding !== server) notes.push({ server, text: `Its binding is named "${binding}".` });
    if (!inProject && /\$\{(workspace|cwd)/.test(JSON.stringify(entry)))
      notes.push({ server, text: `The workspace folder is taken to be ${workspaceDir}.` });
    notes.push(...importer.notes.map((note) => ({ server, text: note })));
    for (const secret of importer.secrets)
      if (!secrets.has(secret.name)) secrets.set(secret.name, secret);
  }
  return { servers, notes, secrets: [...secrets.values()] };
}

/** `importServers` for a file, with any `envFile` that it names. */
export async function importFile(
  file: string,
  { workingDir = process.cwd(), existing }: Partial<Pick<ImportOptions, 'workingDir' | 'existing'>>,
): Promise<ImportResult> {
  const text = await readDocument(file);
  const options = { file, homeDir: homedir(), workingDir, existing };
  const envFiles = new Map<string, string | undefined>();
  importServers(text, {
    ...options,
    envFile: (envPath) => void envFiles.set(envPath, undefined),
  });
  for (const envPath of envFiles.keys())
    envFiles.set(envPath, await readDocument(envPath).catch(() => undefined));
  return importServers(text, { ...options, envFile: (envPath) => envFiles.get(envPath) });
}
