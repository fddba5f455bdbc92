// The `${…}` variables of VS Code and Cursor.
import path from 'node:path';
import { type Json, isObject } from '../util/json.ts';

/** The values that the other app would substitute. */
export interface ImportContext {
  homeDir: string;
  workspaceDir: string;
  /** VS Code's `inputs`. */
  inputs: Json[];
}

const VARIABLE = /\$\{([^${}]*)\}/g;

/** The variables in a text, without their braces. */
export const findVariables = (text: string) =>
  [...text.matchAll(VARIABLE)].map(([, name = '']) => name);

/** Replaces each variable with a neutral word, so that only literal text is checked for secrets. */
export const stripVariables = (text: string) => text.replace(VARIABLE, 'none');

/** The name in `env:NAME`, or in the bare `NAME` of a shell. */
export const getEnvironmentName = (variable: string) =>
  (/^env:([A-Za-z_]\w*)$/.exec(variable) ?? /^([A-Z_][A-Z\d_]*)$/.exec(variable))?.[1];

export function findInput(variable: string, { inputs }: ImportContext) {
  if (!variable.startsWith('input:')) return undefined;
  const id = variable.slice('input:'.length);
  const input = inputs.filter(isObject).find((each) => each.id === id);
  const preset = input?.password ? undefined : input?.default;
  return { id, preset: typeof preset === 'string' ? preset : undefined };
}

function getDirectoryValue(variable: string, { homeDir, workspaceDir }: ImportContext) {
  if (['HOME', 'USERPROFILE'].includes(getEnvironmentName(variable) ?? '')) return homeDir;
  switch (variable) {
    case 'userHome':
      return homeDir;
    case 'workspaceFolder':
    case 'workspaceRoot':
    case 'cwd':
      return workspaceDir;
    case 'workspaceFolderBasename':
      return path.basename(workspaceDir);
    case 'pathSeparator':
    case '/':
      return path.sep;
    default:
      return undefined;
  }
}

/** The variables in `text` that have a value only when the other app starts the server. */
export const findUnresolved = (text: string, context: ImportContext) =>
  findVariables(text).filter((variable) => getDirectoryValue(variable, context) === undefined);

/** Expands directory variables and a leading `~`. Other variables are unchanged. */
export function substituteDirectories(text: string, context: ImportContext): string {
  return text
    .replace(/^~(?=$|[/\\])/, () => context.homeDir)
    .replace(VARIABLE, (match, name: string) => getDirectoryValue(name, context) ?? match);
}

/** Substitutes the default of each input that has one and is not a password. */
export function substituteInputDefaults(text: string, context: ImportContext): string {
  return text.replace(VARIABLE, (match, name: string) => findInput(name, context)?.preset ?? match);
}
